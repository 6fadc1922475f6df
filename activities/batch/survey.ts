import { setImmediate } from "node:timers/promises";
import pMap from "p-map";
import { AT_ONCE } from "../../store/batches.js";
import type { AppRecord } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import { CHUNK_ROWS, RowResult, type Table, type TableRow } from "../../task/batch.js";
import type { Hash } from "../../task/log.js";
import type { Tally } from "../../task/status.js";
import { appOfRow } from "../row/params.js";
import { describeTable } from "./approval.js";
import { settledResult, unfinishedResult } from "./earlier.js";
import { findRoutine } from "./routine.js";
import { refuseTwins, rememberRows } from "./twins.js";
import { type BatchRef, chooseCopy } from "./working-copy.js";

/** Above this many rows, one listing of all records is quicker than asking for each row's. */
const LISTED_ABOVE = 1000;

export interface Survey {
  /** The working copy of the task's `files`. */
  copy: string;
  ended: Tally["ended"];
  /** The chunks that have rows to run. */
  chunks: number[];
  /** The routine that the model has written for an earlier batch, and what there is to say about it. */
  routine?: Hash | undefined;
  note?: string | undefined;
  leftOut?: Tally["leftOut"];
  /** The first row runs alone, since a routine still has to be written or approved. */
  beginsAlone: boolean;
  /** What a person is asked before the first row, where the task has request rules. */
  approval?: string | undefined;
}

export interface Surveyed {
  row: TableRow;
  record: AppRecord | undefined;
}

/** Every row of a table with its record, a chunk at a time. */
async function* chunksOf(store: Store, id: string, table: Table): AsyncGenerator<Surveyed[]> {
  const { batch, rows } = store(id);
  const known = table.total > LISTED_ABOVE ? await rows.ids() : undefined;
  const read = async (row: TableRow) => ({
    row,
    record: known?.has(row.id) === false ? undefined : (await rows.read(row.id, appOfRow(table, row))).record,
  });
  for (const chunk of table.chunks.keys()) yield pMap(await batch.rows(table, chunk), read, AT_ONCE);
}

function countStates(results: (RowResult | null)[], counts: Tally["ended"]): void {
  for (const result of results) if (result) counts[result.state] = (counts[result.state] ?? 0) + 1;
}

/** Before any row runs, ends the rows whose records already decide their outcome, and those past `--limit`. */
export async function survey(store: Store, ref: Omit<BatchRef, "copy">): Promise<Survey> {
  const { batch } = store(ref.batch);
  const table = await batch.table(ref.table);
  const chunks: Surveyed[][] = [];
  for await (const chunk of chunksOf(store, ref.batch, table)) chunks.push(chunk);
  const copy = await chooseCopy(
    store,
    ref.batch,
    table,
    chunks.flat().flatMap(({ record }) => record ?? []),
  );

  const { rules } = table;
  const beyond = RowResult.parse({ state: "pending", reason: `It is past --limit ${rules.limit}.` });
  const open: Surveyed[] = [];
  const packs: (RowResult | null)[][] = [];
  for (const chunk of chunks) {
    // Rows without a record need no I/O, so this loop would otherwise block all of this worker's heartbeats.
    await setImmediate();
    const settled = await pMap(
      chunk,
      ({ row, record }) => settledResult(store, { rules, copy }, row, record),
      AT_ONCE,
    );
    packs.push(
      chunk.map((surveyed, at) => {
        const result = settled[at] ?? (open.length === rules.limit ? beyond : null);
        if (!result) open.push(surveyed);
        return result;
      }),
    );
  }
  const fresh = open.filter(({ record }) => !record).map(({ row }) => row);
  await refuseTwins(store, ref.batch, table, chunks.flat(), fresh);
  await rememberRows(store, ref.batch, table, fresh);

  const ended: Survey["ended"] = {};
  for (const results of packs) countStates(results, ended);
  await batch.pack([...packs.entries()]);
  const asks = open.length > 0 && table.spec.approve.requests.length > 0 && !rules.dryRun;
  return {
    ...(await findRoutine(store(ref.batch), table, (open[0] ?? chunks[0]?.[0])?.row)),
    copy,
    leftOut: table.leftOut.length > 0 ? table.leftOut : undefined,
    ended,
    chunks: packs.flatMap((results, chunk) => (results.includes(null) ? chunk : [])),
    approval: asks
      ? describeTable(
          ref.batch,
          table,
          open.map(({ row }) => row),
        )
      : undefined,
  };
}

/** The indices of a chunk's rows that have no result yet. */
export async function openRows(store: Store, id: string, chunk: number): Promise<number[]> {
  const results = await store(id).batch.results(chunk);
  return results.flatMap((result, at) => (result ? [] : chunk * CHUNK_ROWS + at));
}

/**
 * Counts the rows of a batch that ends early, by their results. One that it never came to is cancelled, unless its
 * record says that something of it may be in the app.
 */
export async function sweep(store: Store, ref: Omit<BatchRef, "copy">): Promise<Tally["ended"]> {
  const { batch } = store(ref.batch);
  const table = await batch.table(ref.table);
  const ended: Tally["ended"] = {};
  let chunk = 0;
  for await (const surveyed of chunksOf(store, ref.batch, table)) {
    const before = await batch.results(chunk);
    const results = surveyed.map(
      ({ record }, at) => before[at] ?? unfinishedResult(record, "The batch ended before it.") ?? null,
    );
    if (results.some((result, at) => result && !before[at])) await batch.pack([[chunk, results]]);
    countStates(results, ended);
    ended.cancelled = (ended.cancelled ?? 0) + results.filter((result) => !result).length;
    chunk++;
  }
  return ended;
}
