import { plainName } from "../../tables/grid.js";
import { didYouMean, InputError } from "../../task/errors.js";
import { hostOf, normalizeHost } from "../../task/hosts.js";
import type { Spec } from "../../task/spec.js";
import { fillSpec, isUrl, placeholders } from "../../task/template.js";
import { brief } from "../../task/text.js";

type Inputs = Spec["inputs"];

export const MAX_INPUT_LENGTH = 10_000;

/** The inputs that a task file takes. Those without a default must be given. */
export function inputsOf(spec: Spec): { name: string; default?: string }[] {
  const required = placeholders(spec).inputs.filter((name) => !Object.hasOwn(spec.inputs, name));
  return [
    ...required.map((name) => ({ name })),
    ...Object.entries(spec.inputs).map(([name, value]) => ({ name, default: value })),
  ];
}

/** Throws an `InputError` unless these inputs fill the task file and leave its rights as its author wrote them. */
export function checkInputs(spec: Spec, inputs: Inputs): void {
  const taken = inputsOf(spec);
  const names = taken.map(({ name }) => name);
  for (const [name, value] of Object.entries(inputs)) {
    if (!names.includes(name)) {
      throw new InputError(`The task file has no input "${brief(name)}".${didYouMean(name, names)}`);
    }
    refuseSecret(name, value);
  }
  const missing = taken.find((input) => input.default === undefined && !Object.hasOwn(inputs, input.name));
  if (missing) throw new InputError(`The task file needs the input "${missing.name}".`);

  const host = addedHost(spec, inputs);
  if (host) throw new InputError(`These inputs lead to ${host}, a host that the task file does not name.`);
}

/** Checks the inputs that all rows of a batch share. The table's reader refuses those that the task does not use. */
export function checkSharedInputs(spec: Spec, inputs: Inputs): void {
  const types = Object.entries(spec.table?.types ?? {});
  const fileColumns = types.filter(([, type]) => type === "file").map(([name]) => plainName(name));
  for (const [name, value] of Object.entries(inputs)) {
    refuseSecret(name, value);
    // Unlike a cell, a shared input may name a file anywhere on this machine.
    if (fileColumns.includes(plainName(name)))
      throw new InputError(`The input "${name}" is a file, so it must be a column of the table.`);
  }
}

/** Holds a row of a batch to the limits of a task's inputs. The table's reader refuses a cell that names a secret. */
export function checkRow(spec: Spec, row: number, inputs: Inputs): void {
  const [long] = Object.entries(inputs).find(([, value]) => value.length > MAX_INPUT_LENGTH) ?? [];
  if (long) throw new InputError(`Row ${row} has over ${MAX_INPUT_LENGTH} characters in "${long}".`);
  const host = addedHost(spec, inputs);
  if (host) throw new InputError(`Row ${row} leads to ${host}, a host that the task file does not name.`);
}

function refuseSecret(name: string, value: string): void {
  if (/\{\{\s*secret:/i.test(value)) throw new InputError(`The input "${name}" must not name a secret.`);
}

/** A host to which the inputs lead, and which the task file does not name. */
function addedHost(spec: Spec, inputs: Inputs): string | undefined {
  // A pattern is not enough: `open` would add the host to `allow` by name, and that admits a private address.
  const [own, given] = [hostsOf(spec), hostsOf({ ...spec, inputs: { ...spec.inputs, ...inputs } })];
  const named = [...spec.allow, ...own.open];
  return (
    given.open.find((host) => !named.includes(host)) ??
    given.checks.find((host) => ![...named, ...own.checks].includes(host))
  );
}

/** The hosts of `open` and of the `http` checks. One that still holds a placeholder is no host. */
function hostsOf(spec: Spec): { open: string[]; checks: string[] } {
  const { open = "", checks } = fillSpec(spec);
  const hosts = (url: string) => (isUrl(url) && normalizeHost(new URL(url).hostname) ? [hostOf(url)] : []);
  return { open: hosts(open), checks: checks.flatMap((check) => ("http" in check ? hosts(check.http) : [])) };
}
