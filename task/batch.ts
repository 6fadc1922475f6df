import { z } from "zod";
import { Hash, StoredFile } from "./log.js";
import { Spec } from "./spec.js";
import { RowEnd, type Tally } from "./status.js";

/** One run of the `batch` workflow works through at most one chunk, which bounds its memory. */
export const CHUNK_ROWS = 200;

/** Each lane is a desktop, and a chunk must keep them all busy. */
const MAX_PARALLEL = 32;

/** Begins the id of every row's task, so that lists can leave them out. */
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
  /** False: the model does every row. */
  routine: z.boolean().default(true),
});
export type BatchRules = z.output<typeof BatchRules>;

/** How to read and run a table. */
export interface TableOptions extends z.input<typeof BatchRules> {
  /** The column that names a row. Default: a row is known by its values. */
  key?: string;
  /** Of a CSV file without a byte order mark. Default: UTF-8. */
  encoding?: string;
  /** Of a workbook with several. */
  sheet?: string;
  /** Values that all rows share. */
  inputs?: Record<string, string>;
}

export const TableRow = z.object({
  /** The number that a spreadsheet shows. */
  row: z.int(),
  key: z.string(),
  /** The same in every table, for the same task name and key. */
  id: z.string(),
  /** The inputs that its cells fill. */
  values: z.record(z.string(), z.string()),
  /** The inputs by which a check could tell it from every other row. */
  marks: z.array(z.string()),
});
export type TableRow = z.infer<typeof TableRow>;

/** All that a batch is to do. It is one blob, so an approval of its hash is an approval of every cell. */
export const Table = z.object({
  /** With its placeholders, and the inputs that all rows share. */
  spec: Spec.extend({ name: z.string() }),
  files: z.array(StoredFile),
  rules: BatchRules,
  columns: z.array(z.string()),
  total: z.int(),
  /** Blobs of `CHUNK_ROWS` rows each. */
  chunks: z.array(Hash),
});
export type Table = z.infer<typeof Table>;

/** The argument of the `batch` workflow. */
export interface BatchInput {
  table: Hash;
  total: number;
}

/** What became of a row in one batch. */
export const RowResult = z.object({
  state: RowEnd,
  by: z.enum(["model", "routine"]).nullable().default(null),
  /** The task that did it, or tried to; for a row that was done earlier, the task of that time. */
  task: z.string().nullable().default(null),
  /** Why it did not succeed here, or why it needed the model. */
  reason: z.string().nullable().default(null),
  output: z.json().default(null),
  usd: z.number().default(0),
  /** What it created in ~/work. */
  files: z.array(StoredFile).default([]),
});
export type RowResult = z.output<typeof RowResult>;

export interface Row extends Pick<TableRow, "row" | "key" | "values">, Omit<RowResult, "state" | "files"> {
  state: RowEnd | "pending" | "running" | "waiting" | "paused";
  files: string[];
}

export function initialTally({ table, total }: BatchInput): Tally {
  const ended = { succeeded: 0, failed: 0, cancelled: 0, skipped: 0, unknown: 0 };
  return { table, total, ended, replayed: 0, active: [], secondsLeft: null };
}

export function endedRows({ ended }: Tally): number {
  return Object.values(ended).reduce((sum, count) => sum + count);
}

/** Such as "290 succeeded, 8 skipped, 2 failed". */
export function describeTally({ ended }: Tally): string {
  const states = RowEnd.options.filter((state) => ended[state] > 0);
  return states.map((state) => `${ended[state]} ${state}`).join(", ") || "no row has ended";
}

export const NO_MODEL = "A batch has no model to tell. Tell the task of one of its rows.";
