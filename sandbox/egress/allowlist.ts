import { entryFor, isAddress, isLocalhost, matchesHost, splitPort } from "../../task/hosts.js";
import type { Refusal } from "../sandbox.js";
import { addressesOf, isPublic, isThisMachine, type Resolver } from "./addresses.js";
import { isChatter } from "./chatter.js";

/** A host as `spellHost` spells it, and a port. */
export interface Endpoint {
  host: string;
  port: number;
}

/** An allowed endpoint. A connection goes to these addresses, never to those of a second lookup. */
export interface Destination extends Endpoint {
  addresses: string[];
}

export type Denial = Pick<Refusal, "allow" | "why">;

export interface Allowlist {
  allow: string[];
  ownPorts: () => number[];
  resolve: Resolver;
}

/** Decides whether the sandbox may reach an endpoint, and opens no connection. Throws where the lookup fails. */
export async function destinationOf(
  list: Allowlist,
  { host, port }: Endpoint,
): Promise<Destination | Denial> {
  const where = `${host}:${port}`;
  const entries = (name: string) => list.allow.filter((pattern) => matchesHost(pattern, name, port));
  const isNamed = (name: string) => entries(name).some((pattern) => splitPort(pattern).host !== "*");
  const isListed = isChatter(host)
    ? entries(host).some((pattern) => !pattern.startsWith("*"))
    : entries(host).length > 0;
  const unlisted = { allow: [entryFor(host, port)], why: `${where} is not among the allowed hosts.` };

  // A lookup would itself carry data out, in the name.
  const speaksForItself = isAddress(host) || isLocalhost(host);
  if (!isListed && !speaksForItself) return unlisted;

  const addresses = await addressesOf(host, list.resolve);
  if (list.ownPorts().includes(port) && addresses.some(isThisMachine)) {
    return { allow: [], why: `${where} is a part of Deskhand itself, which no task may reach.` };
  }
  if (!isListed) return unlisted;
  const unnamed = (speaksForItself ? [host] : addresses).filter(
    (name) => (isLocalhost(name) || !isPublic(name)) && !isNamed(name),
  );
  if (unnamed.length === 0) return { host, port, addresses };
  const cause = speaksForItself ? "is" : `resolves to ${unnamed.join(" and ")},`;
  return {
    allow: unnamed.map((name) => `${name}:${port}`),
    why: `${where} ${cause} a private address, which is reached only when it is allowed itself.`,
  };
}
