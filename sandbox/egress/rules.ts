import { type Field, formFields } from "../../requests/fields.js";
import { isReadMethod } from "../../requests/shape.js";
import {
  isAddress,
  isLocalhost,
  matchesHost,
  partsOfRule,
  RequestRule,
  splitPort,
} from "../../task/hosts.js";
import { matchesGlob } from "../../task/text.js";
import type { Setup } from "../sandbox.js";
import { addressesOf, isThisMachine, type Resolver } from "./addresses.js";
import type { Destination } from "./allowlist.js";
import type { Body } from "./body.js";
import { type Exchange, headerOf, splitTarget } from "./exchange.js";
import { matchesPath } from "./paths.js";

export type Rule = ReturnType<typeof partsOfRule>;

/** Headers and fields with which frameworks let a request claim another method. PHP reads `.` as `_`. */
const METHOD_OVERRIDE =
  /^([_.]method|_httpmethod|x[-_]http[-_]method([-_]override)?|x[-_]method[-_]override)$/i;
const PATH_OVERRIDE = /^x[-_](original|rewrite)[-_]url$/;

/** A task's `approve.requests`, grouped by host. */
export class Rules {
  /** For each host pattern, its rules and every address that it has been seen to have. */
  private readonly hosts = new Map<string, { rules: Rule[]; addresses: Set<string> }>();

  constructor(
    hold: Setup["hold"],
    private readonly resolve: Resolver,
  ) {
    for (const text of [hold].flat()) {
      const rule = partsOfRule(RequestRule.parse(text));
      const rules = [...(this.hosts.get(rule.host)?.rules ?? []), rule];
      this.hosts.set(rule.host, { rules, addresses: new Set() });
    }
  }

  /** The rules for a destination, including those that name the same server by another name or address. */
  async at({ host, port, addresses }: Destination): Promise<Rule[]> {
    const found = await Promise.all(
      Array.from(this.hosts, async ([pattern, { rules, addresses: seen }]) => {
        const wanted = splitPort(pattern);
        if ((wanted.port ?? port) !== port) return [];
        if ([host, ...addresses].some((name) => matchesHost(pattern, name, port))) {
          for (const address of addresses) seen.add(machineOf(address));
          return rules;
        }
        // A name that only the company's proxy resolves may lead to any server.
        if (addresses.length === 0) return rules;
        if (pattern.includes("/")) return [];
        const own = wanted.host.startsWith("*")
          ? []
          : await addressesOf(wanted.host, this.resolve).catch(() => []);
        for (const address of own) seen.add(machineOf(address));
        // If the rule's host cannot be resolved, any IP address or localhost may be that host.
        const mayBeIt = own.length === 0 && (isAddress(host) || isLocalhost(host));
        return mayBeIt || addresses.some((address) => seen.has(machineOf(address))) ? rules : [];
      }),
    );
    return found.flat();
  }
}

/** Maps all addresses of this machine to "localhost", since a local server may listen on all of them. */
function machineOf(address: string): string {
  return isThisMachine(address) ? "localhost" : address;
}

/** The headers that override a request's method or path. */
export function overridesOf(exchange: Exchange): Field[] {
  return Object.keys(exchange.request.headers)
    .filter((name) => METHOD_OVERRIDE.test(name) || PATH_OVERRIDE.test(name))
    .map((name) => ({ name, value: headerOf(exchange, name) }));
}

/** Whether a request's path and query match a rule, whatever its method. */
export function matchesTarget(rule: Rule, exchange: Exchange): boolean {
  const wanted = splitTarget(rule.path);
  const claimed = overridesOf(exchange).filter(({ name }) => PATH_OVERRIDE.test(name));
  return [exchange.target, ...claimed.map(({ value }) => value)].map(splitTarget).some(({ path, query }) => {
    const given = formFields(query);
    const isGiven = (pair: Field) =>
      pair.name === "*" ||
      given.some(({ name, value }) => matchesGlob(pair.name, name) && matchesGlob(pair.value || "*", value));
    return formFields(wanted.query).every(isGiven) && matchesPath(wanted.path, path);
  });
}

/** Whether a server might treat a request as having the rule's method. */
export function matchesMethod(rule: Rule, exchange: Exchange, body: Body): boolean {
  const { method = "" } = exchange.request;
  if (rule.method === "*") return true;
  // A body that we cannot parse may hide a method override. Frameworks look for one only in a POST.
  if (body.opaque && method === "POST") return true;
  // Servers answer HEAD by running their GET handler.
  return [method, ...claimedMethods(exchange, body), ...(method === "HEAD" ? ["GET"] : [])].some((one) =>
    rule.method === undefined ? !isReadMethod(one) : one === rule.method,
  );
}

/** The methods that a request names through overrides in its headers, query or body. */
export function claimedMethods(exchange: Exchange, body: Body): string[] {
  return [...overridesOf(exchange), ...formFields(splitTarget(exchange.target).query), ...body.fields]
    .filter(({ name }) => METHOD_OVERRIDE.test(name.trim()))
    .flatMap(({ value }) => value.toUpperCase().match(/[A-Z-]+/g) ?? []);
}

/** Whether a server might find a rule's `FIELD=PATTERN` in a request. */
export function matchesField({ field }: Rule, exchange: Exchange, body: Body): boolean {
  if (!field || body.opaque) return true;
  const fields = [...formFields(splitTarget(exchange.target).query), ...body.fields];
  return fieldsNamed(field.name, fields).some(({ value }) => matchesGlob(field.value || "*", value.trim()));
}

/**
 * The fields whose name matches a glob. A leading array index is ignored, so that each call in a JSON batch matches.
 */
export function fieldsNamed(glob: string, fields: Field[]): Field[] {
  return fields.filter(({ name }) => matchesGlob(glob, name.replace(/^\[\d+\]\./, "").trim()));
}
