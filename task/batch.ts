import { z } from "zod";
import { Decision, Hash, StoredFile } from "./log.js";
import { Spec } from "./spec.js";
import { RowOutcome, type Tally } from "./status.js";
import { ValueType } from "./values.js";

/** One run of the `batch` workflow works through at most one chunk, which bounds its memory. */
export const CHUNK_ROWS = 200;

/** Each lane is a desktop, and a chunk must keep them all busy. */
const MAX_PARALLEL = 32;

/** The id of every row's task begins with this, so that lists can leave those tasks out. */
export const ROW_PREFIX = "row:";

/** How a table is run. */
export const BatchRules = z.object({
  parallel: z.int("must be a whole number").min(1).max(MAX_PARALLEL).default(1),
  /** The batch asks before it spends more than this on all rows together. */
  usd: z.number().positive().optional(),
  /** Run the rows that failed in an earlier batch. */
  retryFailed: z.boolean().default(false),
  /** Run every row, whatever earlier batches did. */
  again: z.boolean().default(false),
  /** The keys of rows to run whatever earlier batches did. */
  redo: z.array(z.string()).max(1000).default([]),
  /** If false, the model does every row and no routine is used. */
  routine: z.boolean().default(true),
  /** Run only this many of the rows that are not done. */
  limit: z.int("must be a whole number").min(1).optional(),
  /** Look each row up and fill its form, and save nothing. */
  dryRun: z.boolean().default(false),
  /** Run rows although they look like rows that were entered under another name or key. */
  allowTwins: z.boolean().default(false),
});
export type BatchRules = z.output<typeof BatchRules>;

/** How to read and run a table. */
export interface TableOptions extends z.input<typeof BatchRules> {
  /** The columns that identify a row. Default: those of the task's `table`, or else all of a row's values. */
  key?: string | string[];
  /** The encoding of a CSV file that has no byte order mark. Default: UTF-8. */
  encoding?: string;
  /** The sheet to read, if the workbook has several. */
  sheet?: string;
  /** Values that all rows share. */
  inputs?: Record<string, string>;
}

const Cells = z.record(z.string(), z.string());

export const TableRow = z.object({
  /** The row number that a spreadsheet shows. */
  row: z.int(),
  key: z.string(),
  /** Derived from the task's name and the row's key, so it is the same in every table. */
  id: z.string(),
  /** The inputs that its cells fill. A date is in ISO form, a number as in `-1250.50`, and a file is its name. */
  values: Cells,
  /** The cells of its typed columns as the table has them, where that differs from `values`. */
  written: Cells.optional(),
  /** The row's lines, if the task's table has `lines`. */
  lines: z.array(Cells).optional(),
  /** The files of its `file` columns, which only this row gets in ~/work. */
  files: z.array(StoredFile).optional(),
  /** The names of the inputs whose values distinguish this row from every other, so that a check can use them. */
  marks: z.array(z.string()),
});
export type TableRow = z.infer<typeof TableRow>;

/** Everything that a batch is to do. It is one blob, so approving its hash approves every cell. */
export const Table = z.object({
  /** The task with its placeholders unfilled, and with the inputs that all rows share. */
  spec: Spec.extend({ name: z.string() }),
  files: z.array(StoredFile),
  rules: BatchRules,
  /** The inputs that a row's `values` has. */
  columns: z.array(z.string()),
  /** The columns that identify a row. */
  key: z.array(z.string()).default([]),
  /** The types of the columns that are not text, including the columns of lines. */
  types: z.record(z.string(), ValueType).default({}),
  /** Sentences that describe the totals and notes in the file, which the batch does not treat as rows. */
  leftOut: z.array(z.string()).default([]),
  total: z.int(),
  /** Blobs of `CHUNK_ROWS` rows each. */
  chunks: z.array(Hash),
});
export type Table = z.infer<typeof Table>;

/** The task of one row. Its `{{lines}}` stands for all of the row's lines. */
export function specOfRow({ spec }: Pick<Table, "spec">, { values, lines }: TableRow): Spec {
  return { ...spec, inputs: { ...spec.inputs, ...values, ...(lines && { lines: JSON.stringify(lines) }) } };
}

/** The argument of the `batch` workflow. */
export interface BatchInput {
  table: Hash;
  total: number;
}

/** What became of a row in one batch. */
export const RowResult = z.object({
  state: RowOutcome,
  by: z.enum(["model", "routine"]).nullable().default(null),
  /** The task that did the row or tried to. For a row that an earlier batch did, it is that batch's task. */
  task: z.string().nullable().default(null),
  /** Why the row did not succeed in this batch, or why it needed the model. */
  reason: z.string().nullable().default(null),
  output: z.json().default(null),
  usd: z.number().default(0),
  /** The files that the row created in ~/work. */
  files: z.array(StoredFile).default([]),
  /** What people decided while it ran, if anything. */
  decisions: z.array(Decision).optional(),
});
export type RowResult = z.output<typeof RowResult>;

export interface Row
  extends Pick<TableRow, "row" | "key" | "values" | "lines">,
    Omit<RowResult, "state" | "files"> {
  state: RowOutcome | "running" | "waiting" | "paused";
  files: string[];
}

export function initialTally({ table, total }: BatchInput): Tally {
  const ended = { succeeded: 0, failed: 0, cancelled: 0, skipped: 0, unknown: 0, partial: 0 };
  return { table, total, ended, replayed: 0, active: [], secondsLeft: null };
}

export function endedRows({ ended }: Tally): number {
  return Object.values(ended).reduce((sum, count) => sum + count, 0);
}

/** Whether a row needs a person's attention, or another run. */
export function isUndone(state: Row["state"]): boolean {
  return ["failed", "cancelled", "unknown", "partial"].includes(state);
}

/** Such as "290 succeeded, 8 skipped, 2 failed". */
export function describeTally({ ended }: Tally): string {
  const states = RowOutcome.options.filter((state) => ended[state]);
  return states.map((state) => `${ended[state]} ${state}`).join(", ") || "no row has ended";
}

export const NO_MODEL = "A batch has no model to tell. Tell the task of one of its rows.";
