import { didYouMean, InputError } from "./errors.js";
import type { Spec } from "./spec.js";
import { placeholders, variableOf } from "./template.js";

/**
 * Throws an `InputError` for a given input that nothing uses. It is probably misspelt, and a default or a column would
 * be entered in its place. `usedElsewhere` has those that a routine, a look-up or the table's layout takes.
 */
export function refuseUnusedInputs(spec: Spec, given: string[], usedElsewhere: string[]): void {
  const known = [...new Set([...Object.keys(spec.inputs), ...placeholders(spec).inputs, ...usedElsewhere])];
  const variables = spec.checks.flatMap((check) => ("run" in check && check.run.match(/\bINPUT_\w*/g)) || []);
  const unused = given.find((name) => !known.includes(name) && !variables.includes(variableOf(name)));
  if (unused === undefined) return;
  const others = known.filter((name) => !given.includes(name));
  throw new InputError(
    `Nothing in the task uses the input "${unused}".${didYouMean(unused, others)} Write {{${unused}}} where it belongs, or add it to "inputs".`,
  );
}
