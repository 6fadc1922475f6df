import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "../../settings/proxies.js";
import { allowEntryFor, isAddress, isLocalhost, matchesHost, splitPort } from "../../task/hosts.js";
import type { Refusal } from "../sandbox.js";
import { addressesOf, isPublic, isThisMachine, type Resolver } from "./addresses.js";
import { isBrowserServiceHost } from "./browser-services.js";

/** A host, normalised by `normalizeHost`, and a port. */
export interface Endpoint {
  host: string;
  port: number;
}

/** An allowed endpoint. A direct connection goes to these checked addresses, and the name is never resolved again. */
export interface Destination extends Endpoint {
  /** Empty where only the company's proxy can resolve the name. */
  addresses: string[];
}

export type Denial = Pick<Refusal, "allow" | "why">;

interface Allowlist {
  allow: string[];
  ownPorts: () => number[];
  resolve: Resolver;
  proxies?: Proxies;
}

/**
 * Decides whether the sandbox may reach an endpoint, without opening a connection. Throws if the name cannot be
 * resolved.
 */
export async function destinationOf(
  list: Allowlist,
  { host, port }: Endpoint,
  secure = true,
): Promise<Destination | Denial> {
  const where = `${host}:${port}`;
  const entries = (name: string) => list.allow.filter((pattern) => matchesHost(pattern, name, port));
  const isNamed = (name: string) => entries(name).some((pattern) => splitPort(pattern).host !== "*");
  const isListed = isBrowserServiceHost(host)
    ? entries(host).some((pattern) => !pattern.startsWith("*"))
    : entries(host).length > 0;
  const unlisted = { allow: [allowEntryFor(host, port)], why: `${where} is not among the allowed hosts.` };

  // An unlisted name is not resolved, since the DNS query itself could carry data out.
  const needsNoDns = isAddress(host) || isLocalhost(host);
  if (!isListed && !needsNoDns) return unlisted;

  const addresses = await addressesOf(host, list.resolve);
  const proxy = proxyFor(list.proxies, { host, port, secure });
  if (addresses.length === 0 && !proxy) throw new Error(`${host} has no address`);
  // A company's proxy resolves the name again. If it runs on this machine, a changed answer could lead it to our own
  // ports.
  if (list.ownPorts().includes(port) && (addresses.some(isThisMachine) || (proxy && runsHere(proxy)))) {
    return { allow: [], why: `${where} is a part of Deskhand itself, which no task may reach.` };
  }
  if (!isListed) return unlisted;
  if ([list.proxies?.http, list.proxies?.https].some((one) => one && isAt(one, { host, port, addresses }))) {
    return { allow: [], why: `${where} is the company's proxy, which would lead past the allowed hosts.` };
  }
  if (addresses.length === 0 && !isNamed(host)) {
    const why = `${where} may be private, since only the company's proxy knows its address, so "*" does not cover it.`;
    return { ...unlisted, why };
  }
  const unnamed = (needsNoDns ? [host] : addresses).filter(
    (name) => (isLocalhost(name) || !isPublic(name)) && !isNamed(name),
  );
  if (unnamed.length === 0) return { host, port, addresses };
  const cause = needsNoDns ? "is" : `resolves to ${unnamed.join(" and ")},`;
  return {
    allow: unnamed.map((name) => `${name}:${port}`),
    why: `${where} ${cause} a private address, which is reached only when it is allowed itself.`,
  };
}

function runsHere({ origin }: CompanyProxy): boolean {
  const { host } = targetOf(origin);
  return isLocalhost(host) || (isAddress(host) && isThisMachine(host));
}

function isAt(proxy: CompanyProxy, { host, port, addresses }: Destination): boolean {
  const at = targetOf(proxy.origin);
  const isSameHost =
    [host, ...addresses].includes(at.host) || (runsHere(proxy) && addresses.some(isThisMachine));
  return at.port === port && isSameHost;
}
