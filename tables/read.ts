import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { appNames } from "../task/apps.js";
import { BatchRules, ROW_PREFIX, type Table, type TableOptions, type TableRow } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { slugOf } from "../task/id.js";
import { parseFields, parseSpec } from "../task/parse.js";
import type { Spec, TaskFile } from "../task/spec.js";
import { brief } from "../task/text.js";
import type { LeftOut } from "./body.js";
import { type ColumnUse, headerNames, requirementsOf, type Wanted } from "./columns.js";
import { findRowFiles, type RowFile } from "./files.js";
import { readGrid } from "./formats.js";
import { UnknownColumn } from "./header.js";
import { markFinder } from "./marks.js";
import { BadRows, refuseProblems } from "./problems.js";
import { contentOf, recordsOf } from "./records.js";
import { sheetRowsOf } from "./rows.js";

export type { ColumnUse };

/** A table in which no mistake was found, before it is stored. */
export interface CheckedTable extends Pick<Table, "spec" | "rules" | "columns" | "types"> {
  /** Those of `columns` that identify a row. */
  key: string[];
  rows: TableRow[];
  /**
   * Each row's files, by its id. They are kept apart from the rows, since their paths on this machine must not be
   * stored.
   */
  rowFiles: Map<string, RowFile[]>;
  /** The totals and notes among the file's rows. */
  leftOut: LeftOut[];
}

/** Reads a CSV or XLSX file for a task. Throws an `InputError` for whatever is wrong with either. */
export async function readTable(
  task: TaskFile,
  path: string,
  options: TableOptions,
  uses: ColumnUse[] = [],
): Promise<CheckedTable> {
  const fields = parseFields(task);
  const { name } = fields;
  if (name === undefined)
    throw new InputError('The task needs a "name", under which its rows are remembered.');
  const rules = parseRules(options, fields);
  const wanted = requirementsOf(fields, options, uses);

  const { records, leftOut, files } = await readRecords(path, wanted, options, fields).catch(
    (error: unknown) => {
      if (error instanceof BadRows) throw new BadRows(error.problems, `${path}: `);
      if (!(error instanceof InputError)) throw error;
      const place = error instanceof UnknownColumn && error.place ? `${error.place}: ` : "";
      // A header's cell may have several lines.
      throw new InputError(`${place}${path}: ${error.message}`.replace(/[\r\n]+/g, " "));
    },
  );
  const rowFiles: CheckedTable["rowFiles"] = new Map();
  const stem = `${ROW_PREFIX}${slugOf(name)}`;
  const rows = records.map((record): TableRow => {
    const hash = createHash("sha256")
      .update(JSON.stringify([name, record.identity]))
      .digest("hex");
    const id = `${stem}-${hash.slice(0, 20)}`;
    const own = files.get(record);
    if (own) rowFiles.set(id, own);
    return { row: record.first.row, key: record.key, id, marks: [], ...contentOf(record, wanted) };
  });
  const spec = { ...checkedSpec(fields, wanted, rows), name };
  const keys = new Set(rows.map((row) => row.key));
  const unknownKey = rules.redo.find((each) => !keys.has(each));
  if (unknownKey !== undefined)
    throw new InputError(`--redo: no row of ${path} has the key "${brief(unknownKey)}".`);

  const marksOf = markFinder(rows, wanted, spec);
  for (const row of rows) row.marks = marksOf(row);
  const columns = wanted.columns.flatMap(({ names, inLine }) => (inLine ? [] : names));
  return {
    spec,
    rules,
    columns,
    types: wanted.types,
    key: wanted.key.map(({ name }) => name),
    rows,
    rowFiles,
    leftOut,
  };
}

function parseRules(options: TableOptions, { open, files, apps }: Spec): BatchRules {
  const { data: rules, error } = BatchRules.safeParse(options);
  if (error) throw new InputError(`--${String(error.issues[0]?.path[0])}: ${error.issues[0]?.message}.`);
  const opensOneFile =
    open && files.length > 0 && !/^https?:|\{\{/i.test(open) && !appNames(apps).includes(open);
  if (rules.parallel > 1 && opensOneFile) {
    throw new InputError(
      `--parallel would give each desktop its own ${open}, and lose the rows of all but one.`,
    );
  }
  if (rules.parallel > 1 && open && apps?.includes(open))
    throw new InputError(`--parallel would have several desktops work in ${open} at once. Leave it out.`);
  return rules;
}

async function readRecords(path: string, wanted: Wanted, options: TableOptions, { files }: Spec) {
  // Each stage continues after a bad row, so that a person can fix them all at once.
  const problems: string[] = [];
  const { rows, leftOut } = sheetRowsOf(await readGrid(path, headerNames(wanted), options), wanted, problems);
  const records = recordsOf(rows, wanted, problems);
  const found = await findRowFiles(records, wanted, dirname(path), files, problems);
  refuseProblems(problems);
  return { records, leftOut, files: found };
}

/** Checks that the task is valid for every row, and returns it with the inputs that all rows share. */
function checkedSpec(fields: Spec, { shared }: Wanted, rows: TableRow[]): Spec {
  const parse = (row: TableRow | undefined) =>
    parseSpec({ ...fields, inputs: {} }, { ...(row?.lines && { lines: "" }), ...shared, ...row?.values });
  const spec = parse(rows[0]);
  // A value can make the task invalid only if it is part of a host or of a file's name. Otherwise one row is enough to
  // check.
  const targets = [spec.open ?? "", ...spec.checks.map((check) => ("http" in check ? check.http : ""))];
  const mustCheckEveryRow = targets.some((target) =>
    target.replace(/^(https?:\/\/[^/]*)\/.*/is, "$1").includes("{{"),
  );
  for (const row of mustCheckEveryRow ? rows : []) {
    try {
      parse(row);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`Row ${row.row}: ${error.message}`) : error;
    }
  }
  return { ...spec, inputs: shared };
}
