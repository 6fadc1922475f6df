import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { isAddress, isLocalhost, normalizeHost, unbracket } from "../../task/hosts.js";

/** Resolves a host name to all of its addresses. */
export type Resolver = (name: string) => Promise<string[]>;

export const systemResolver: Resolver = async (name) =>
  (await lookup(name, { all: true })).map(({ address }) => address);

/** The address of Azure's agent on each virtual machine. It is internal, although it lies in a public range. */
const AZURE_AGENT = "168.63.129.16";
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");

/** The addresses of a host, normalised by `normalizeHost`. */
export async function addressesOf(host: string, resolve: Resolver): Promise<string[]> {
  if (isAddress(host)) return [host];
  if (isLocalhost(host)) return ["127.0.0.1", "[::1]"];
  return [...new Set((await resolve(host)).flatMap((address) => normalizeHost(address) ?? []))];
}

export function isThisMachine(address: string): boolean {
  return (
    ["loopback", "unspecified"].includes(ipaddr.parse(unbracket(address)).range()) ||
    Object.values(networkInterfaces()).some((own) =>
      own?.some((one) => normalizeHost(one.address) === address),
    )
  );
}

/** Whether an address is on the public internet and does not belong to this machine. */
export function isPublic(address: string): boolean {
  const parsed = ipaddr.parse(unbracket(address));
  // On an IPv6-only network, NAT64 wraps the address of every IPv4 host.
  if (parsed.range() === "rfc6052") return isPublic(parsed.toByteArray().slice(12).join("."));
  if (parsed.kind() === "ipv6" && !parsed.match(GLOBAL_IPV6)) return false;
  return parsed.range() === "unicast" && address !== AZURE_AGENT && !isThisMachine(address);
}
