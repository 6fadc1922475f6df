import type { Catalog } from "../conversation/catalog.js";
import { createSessionConfig } from "../conversation/session-config.js";
import { findFiles } from "../store/files.js";
import type { CheckedTable } from "../tables/read.js";
import { specOfRow, type TableOptions } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { parseSpec } from "../task/parse.js";
import type { Spec, TaskFile } from "../task/spec.js";
import { refuseUnusedInputs } from "../task/unused-inputs.js";
import { isDate as looksLikeDate } from "../task/values.js";
import { withRoutine } from "./routine-file.js";

export const NO_DRY_RUN =
  '--dry-run needs a routine, since the model cannot be kept from saving. Give the task a "routine", or have the model write one with --limit 1.';

/** Finds every mistake that can be found without connecting to anything, and throws the first as an `InputError`. */
export async function preflight(
  task: TaskFile,
  inputs: Record<string, string>,
  catalog: Catalog,
): Promise<Spec> {
  const { spec: written, placeOf } = withRoutine(task);
  const spec = parseSpec(written, inputs);
  const hasLookUp = spec.checks.some((check) => "lookUp" in check);
  const inLookUps = hasLookUp
    ? (await import("../routines/review.js")).review({ ...spec, routine: undefined }, placeOf)
    : [];
  const used = inLookUps.map(({ name }) => name);
  refuseUnusedInputs(written, Object.keys(inputs), used);
  const lacking = inLookUps.find(({ name }) => !Object.hasOwn(spec.inputs, name));
  if (lacking)
    throw new InputError(
      `${lacking.place}: "${lacking.name}" has no value. Pass --input ${lacking.name}=… or add it to "inputs".`,
    );
  await checkModelAndFiles(spec, catalog);
  return spec;
}

/** The same for a task and its table. */
export async function preflightBatch(
  task: TaskFile,
  path: string,
  options: TableOptions,
  catalog: Catalog,
): Promise<CheckedTable> {
  const [{ readTable }, { review }] = await Promise.all([
    import("../tables/read.js"),
    import("../routines/review.js"),
  ]);
  const { spec, placeOf } = withRoutine(task);
  const uses = review(spec, placeOf);
  const table = await readTable(spec, path, options, uses);
  const [first] = table.rows;
  const values = { ...table.spec.inputs, ...first?.values, ...first?.lines?.[0] };
  const untyped = uses.find(
    ({ name, isDate }) => isDate && table.types[name] !== "date" && !looksLikeDate(values[name] ?? ""),
  );
  if (untyped)
    throw new InputError(
      `${untyped.place}: "${untyped.name}" is spelt as a date, so it needs that type: table: { types: { ${untyped.name}: date } }`,
    );
  if (table.rules.dryRun && !table.rules.routine) throw new InputError(NO_DRY_RUN);
  await checkModelAndFiles(first ? specOfRow(table, first) : table.spec, catalog);
  return table;
}

async function checkModelAndFiles(spec: Spec, catalog: Catalog): Promise<void> {
  createSessionConfig(spec, catalog);
  await findFiles(spec.files);
}
