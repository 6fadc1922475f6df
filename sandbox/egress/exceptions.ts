import { type Field, formFields } from "../../requests/fields.js";
import { matchesHost, partsOfRule, RequestRule } from "../../task/hosts.js";
import { matchesGlob } from "../../task/text.js";
import type { Body } from "./body.js";
import { type Exchange, splitTarget } from "./exchange.js";
import { claimedMethods, fieldsNamed, overridesOf, type Rule } from "./rules.js";

/** Sequences that some servers decode or normalise into a different path. */
const AMBIGUOUS_PATH = /\/\.|\/\/|[;\\]|%(2e|2f|5c|3b|3f|23|25|00|u)/i;

/**
 * A task's `approve.except`. A rule holds a request when in doubt, but an exception covers only what clearly matches
 * it.
 */
export class Exceptions {
  private readonly rules: Rule[];

  constructor(except: string[]) {
    this.rules = except.map((text) => partsOfRule(RequestRule.parse(text)));
  }

  cover(exchange: Exchange, body: Body): boolean {
    const { path, query } = splitTarget(exchange.target);
    const isPlain =
      !AMBIGUOUS_PATH.test(path) &&
      overridesOf(exchange).length === 0 &&
      claimedMethods(exchange, body).length === 0;
    const { host, port } = exchange.destination;
    const fields = [...formFields(query), ...body.fields];
    return (
      isPlain &&
      this.rules.some((rule) => {
        const wanted = splitTarget(rule.path);
        const pairs = formFields(wanted.query).filter(({ name }) => name !== "*");
        return (
          matchesHost(rule.host, host, port) &&
          [undefined, "*", exchange.request.method].includes(rule.method) &&
          matchesGlob(wanted.path, path) &&
          pairs.every((pair) => allFit(pair, fields)) &&
          (!rule.field || (!body.opaque && allFit(rule.field, fields)))
        );
      })
    );
  }
}

/** Every field of that name must match, since a server may take either the first or the last. */
function allFit({ name, value }: Field, fields: Field[]): boolean {
  const named = fieldsNamed(name, fields);
  return named.length > 0 && named.every((field) => matchesGlob(value || "*", field.value));
}
