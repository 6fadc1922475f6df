import { unescape } from "node:querystring";
import { z } from "zod";
import { InputError } from "../task/errors.js";
import { matchesHost, portOf } from "../task/hosts.js";

/** A company's proxy. Its password is kept apart from `origin`, which messages and libraries may quote. */
const CompanyProxy = z.object({
  origin: z.string(),
  credentials: z.object({ username: z.string(), password: z.string() }).optional(),
});
export type CompanyProxy = z.infer<typeof CompanyProxy>;

export const Proxies = z.object({
  http: CompanyProxy.optional(),
  https: CompanyProxy,
  /** Hosts that are reached directly, as patterns for `matchesHost`. */
  direct: z.array(z.string()),
});
export type Proxies = z.infer<typeof Proxies>;

/** The destination of a connection. `secure` is false only for plain HTTP, and true for any tunnel. */
export interface Target {
  host: string;
  port: number;
  secure: boolean;
}

type Variables = Record<string, string | undefined>;

/**
 * Loopback and link-local addresses are never proxied, since the proxy would take them to mean its own machine or
 * network.
 */
const ALWAYS_DIRECT = ["localhost", "127.0.0.0/8", "0.0.0.0", "::1", "169.254.0.0/16", "fe80::/10"];

/** Undefined where no proxy is set. Throws an `InputError` that names the variable at fault, and never its value. */
export function readProxies(env: Variables): Proxies | undefined {
  const { http_proxy, https_proxy, no_proxy = "" } = proxyVariables(env);
  if (!https_proxy) return undefined;
  return {
    http: http_proxy ? proxyAt(http_proxy) : undefined,
    https: proxyAt(https_proxy),
    direct: [...ALWAYS_DIRECT, ...no_proxy.split(/[\s,;]+/).filter(Boolean)].flatMap(patternsOf),
  };
}

/**
 * The proxy variables that are set, in both upper and lower case and as full URLs, since programs differ in what they
 * read.
 */
export function proxyVariables(env: Variables): Record<string, string> {
  const http = urlIn(env, "http_proxy");
  const values = {
    http_proxy: http,
    https_proxy: urlIn(env, "https_proxy") ?? http,
    no_proxy: env.no_proxy || env.NO_PROXY,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value ? [name, name.toUpperCase()].map((variant) => [variant, value]) : [],
    ),
  );
}

/** The proxy that leads to a target, unless it is reached directly. */
export function proxyFor(
  proxies: Proxies | undefined,
  { host, port, secure }: Target,
): CompanyProxy | undefined {
  if (!proxies || proxies.direct.some((pattern) => matchesHost(pattern, host, port))) return undefined;
  return secure ? proxies.https : proxies.http;
}

export function targetOf(address: string | URL): Target {
  const url = new URL(address);
  return { host: url.hostname, port: portOf(url), secure: url.protocol === "https:" };
}

/** Removes credentials from the URLs in another program's output, which may quote the proxy URL that it was given. */
export function withoutCredentials(text: string): string {
  return text.replaceAll(/(?<=:\/\/)[^\s/]*@/g, "");
}

/** As in curl, the lower case wins, and a proxy without a scheme speaks HTTP. */
function urlIn(env: Variables, lower: string): string | undefined {
  const name = env[lower] ? lower : lower.toUpperCase();
  const given = env[name]?.trim();
  if (!given) return undefined;
  const text = /^\w+:\/\//.test(given) ? given : `http://${given}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A password with an unescaped slash would be parsed as a port and a path, and would then show up in messages.
  if (url && /^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === "/") return url.href;
  throw new InputError(
    `${name} must look like http://USER:PASSWORD@HOST:PORT, or the same with https. Percent-encode a /, ? or # in the password.`,
  );
}

function proxyAt(address: string): CompanyProxy {
  const { origin, username, password } = new URL(address);
  return username
    ? { origin, credentials: { username: unescape(username), password: unescape(password) } }
    : { origin };
}

/**
 * The host patterns for an entry of NO_PROXY. A name covers its subdomains. An entry that is not a host, such as
 * Windows' `<local>`, matches nothing.
 */
function patternsOf(entry: string): string[] {
  const octets = /^((?:\d+\.){1,3})\*(?:\.\*)*$/.exec(entry)?.[1]?.match(/\d+/g);
  if (octets) return [`${[...octets, 0, 0, 0].slice(0, 4).join(".")}/${octets.length * 8}`];
  const host = entry.replace(/^\*?\./, "");
  return [host, `*.${host}`];
}
