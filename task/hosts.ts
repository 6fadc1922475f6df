import ipaddr from "ipaddr.js";
import { z } from "zod";
import { InputError } from "./errors.js";

const SCHEME = /^(https?|wss?):\/\//i;
const NAME = /^[\w-]{1,63}(\.[\w-]{1,63})*$/;

/** An entry of `allow`: `*`, `example.com`, `*.example.com`, `127.0.0.1:8080` or `10.1.0.0/16`. */
export const HostPattern = z.string().transform((text, context) => {
  const pattern = normalizePattern(text.trim());
  if (pattern !== undefined) return pattern;
  const host = normalizePattern(splitPath(text.trim())[0]);
  context.addIssue(
    host === undefined
      ? `${JSON.stringify(text)} is not a host; write one like example.com, *.example.com or 127.0.0.1:8080`
      : `${JSON.stringify(text)} has a path, but only whole hosts can be named; write "${host}"`,
  );
  return z.NEVER;
});

/** The methods that a rule can name. */
const METHODS = "GET HEAD POST PUT PATCH DELETE OPTIONS MERGE COPY MOVE MKCOL PROPPATCH".split(" ");

/** An entry of `approve.requests`: `POST erp.example.com/invoices*`. Without a method it holds every write. It may end in `FIELD=PATTERN`. */
export const RequestRule = z.string().transform((text, context) => {
  const refuse = (why: string) => {
    context.addIssue(`${JSON.stringify(text)} ${why}`);
    return z.NEVER;
  };
  const [rule, field] = splitField(text.trim());
  const ending = field === undefined ? "" : ` ${field}`;
  const [target = "", method, ...extra] = rule.split(/\s+/).reverse();
  const [authority, path] = splitPath(target);
  const host = normalizePattern(authority.replace(/(?<=\w)\*$/, "") || (target.startsWith("/") ? "*" : ""));
  if (rule.toLowerCase() === "writes") return `*/*${ending}`;
  if (METHODS.includes(rule.toUpperCase())) return refuse(`has no host; write "${target} */*" for all`);
  // A misspelt keyword would be read as a host name, and the rule would then hold nothing.
  if (/^\w+$/.test(rule)) return refuse('is not a rule; write "writes" to hold every write');
  if (host === undefined || extra.length > 0) {
    return refuse('is not a rule; write a method, a host and a path, like "POST erp.example.com/invoices*"');
  }
  if (method !== undefined && method !== "*" && !METHODS.includes(method.toUpperCase())) {
    return refuse(`has an unknown method; write * or one of ${METHODS.join(", ")}`);
  }
  if (path.includes("#")) return refuse("has a # part, which a browser never sends; leave it out");
  return `${method === undefined ? "" : `${method.toUpperCase()} `}${host}${path.length > 1 ? path : "/*"}${ending}`;
});

/** The parts of what `RequestRule` returned. `path` may end in a query. */
export function partsOfRule(text: string) {
  const [rule, pair] = splitField(text);
  const [target = "", method] = rule.split(" ").reverse();
  const [host, path] = splitPath(target);
  const [name = "", value = ""] = pair?.split(/=(.*)/s, 2) ?? [];
  return { method, host, path, field: pair === undefined ? undefined : { name, value } };
}

/** An address has a slash or a question mark before any equals sign, and a field's name has neither. */
function splitField(text: string): [rule: string, field: string | undefined] {
  const [, rule = text, field] = /^(.*?\S)\s+([^\s=/?]+=.*)$/s.exec(text) ?? [];
  return [rule, field];
}

/** Whether a pattern covers a host, however either is spelt. A pattern without a port covers every port. */
export function matchesHost(pattern: string, host: string, port: number): boolean {
  const wanted = splitPort(normalizePattern(pattern) ?? "");
  const name = normalizeHost(host);
  if (name === undefined || (wanted.port ?? port) !== port) return false;
  if (wanted.host === "*") return true;
  if (wanted.host.startsWith("*.")) return name.endsWith(wanted.host.slice(1));
  if (!wanted.host.includes("/")) return name === wanted.host;
  const [network, bits] = ipaddr.parseCIDR(wanted.host);
  const address = isAddress(name) ? ipaddr.parse(unbracket(name)) : undefined;
  return address?.kind() === network.kind() && address.match(network, bits);
}

/** Whether some host and port fit both patterns. */
export function patternsOverlap(one: string, other: string): boolean {
  const covers = (wide: string, narrow: string) => {
    const { host, port = splitPort(wide).port ?? 443 } = splitPort(narrow);
    return matchesHost(wide, host.replace("*", "any").replace(/\/.*/, ""), port);
  };
  return covers(one, other) || covers(other, one);
}

/** The entry of `allow` that lets a URL open. */
export function hostOf(url: string): string {
  const parsed = new URL(url);
  const host = normalizeHost(parsed.hostname);
  if (host === undefined) throw new InputError(`The URL ${url} has no valid host.`);
  return allowEntryFor(host, portOf(parsed));
}

/**
 * The `allow` entry for a host and port. A name on port 80 or 443 gets no port, since sites redirect from HTTP to
 * HTTPS. An IP address or localhost keeps its port, since its other ports are other services.
 */
export function allowEntryFor(host: string, port: number): string {
  return [80, 443].includes(port) && !isAddress(host) && !isLocalhost(host) ? host : `${host}:${port}`;
}

export function portOf(url: URL): number {
  return Number(url.port || (["https:", "wss:"].includes(url.protocol) ? 443 : 80));
}

/** Normalises a host: lower case, Punycode, no trailing dot, IPv4 in decimal and never mapped, IPv6 in brackets. */
export function normalizeHost(text: string): string | undefined {
  const url = `http://${text.includes(":") ? `[${unbracket(text)}]` : text}`;
  if (/[\s/\\?#@]/.test(text) || !URL.canParse(url)) return undefined;
  const host = new URL(url).hostname.replace(/\.$/, "");
  if (!host.startsWith("[")) return NAME.test(host) && host.length <= 253 ? host : undefined;
  const address = ipaddr.IPv6.parse(unbracket(host));
  return address.isIPv4MappedAddress() ? address.toIPv4Address().toString() : host;
}

/** Whether what `normalizeHost` returned is an IP address. */
export function isAddress(host: string): boolean {
  return /^\[|^[\d.]+$/.test(host);
}

/** Whether a name means this machine by definition (RFC 6761), so that no resolver is asked. */
export function isLocalhost(host: string): boolean {
  return /(^|\.)localhost$/.test(host);
}

export function unbracket(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

export function splitPort(authority: string): { host: string; port: number | undefined } {
  const [, host = authority, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(authority) ?? [];
  return { host, port: port === undefined ? undefined : Number(port) };
}

function splitPath(target: string): [authority: string, path: string] {
  const [authority = "", ...path] = target.replace(SCHEME, "").split("/");
  return [authority, `/${path.join("/")}`];
}

function normalizePattern(text: string): string | undefined {
  if (/^([\d.]+\.\d+|.*:.*:.*)\/\d+$/.test(text) && ipaddr.isValidCIDR(text)) {
    const [network, bits] = ipaddr.parseCIDR(text);
    return `${network.toString()}/${bits}`;
  }
  const { host, port } = splitPort(text.replace(SCHEME, "").replace(/(:\*)?(\/\*?)?$/, ""));
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined;
  const wild = host.startsWith("*.") ? "*." : "";
  const name = host === "*" ? host : normalizeHost(host.slice(wild.length));
  if (name === undefined || (wild !== "" && isAddress(name))) return undefined;
  return `${wild}${name}${port === undefined ? "" : `:${port}`}`;
}
