import { createWriteStream } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pMapIterable } from "p-map";
import { syncPath } from "../settings/durable.js";
import { CHUNK_ROWS, type Row, RowResult, type TableRow } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { parseLearned } from "../task/learned.js";
import { hasEnded, type Status } from "../task/status.js";
import { downloadFiles, mapFiles, PRIVATE_FOLDER } from "./files.js";
import type { TaskStore } from "./store.js";

type StoreOf = (task: string) => TaskStore | Promise<TaskStore>;

const RESULTS = "results.csv";

/** A batch's rows as they stand at `status`, from the one at `offset`. With `state`, only the rows in it count. */
export async function* rowsOf(
  store: StoreOf,
  status: Status,
  offset = 0,
  state?: Row["state"],
): AsyncGenerator<Row> {
  let skipped = 0;
  for await (const { row, result } of resultsOf(store, status, state ? 0 : offset, state)) {
    const { files, ...known } = result ?? provisionalResult(row, status);
    if (state && (known.state !== state || skipped++ < offset)) continue;
    const paths = files.map(({ path }) => `${folderOf(row)}/${path}`);
    yield {
      row: row.row,
      key: row.key,
      ...known,
      values: row.values,
      ...(row.lines && { lines: row.lines }),
      files: paths,
    };
  }
}

function provisionalResult({ row }: TableRow, { state, batch }: Status) {
  const cancelled = RowResult.parse({ state: "cancelled" });
  const active = batch?.active.find((each) => each.row === row);
  if (!hasEnded(state))
    return { ...cancelled, state: active?.state ?? ("pending" as const), task: active?.task ?? null };
  // The batch was terminated in Temporal, and this row has not reported its result.
  return active ? { ...cancelled, state: "unknown" as const, task: active.task } : cancelled;
}

/** Writes what the rows created, and the results table. `taken` are the paths that the task's own files have. */
export async function downloadResults(
  store: StoreOf,
  status: Status,
  folder: string,
  taken: string[],
): Promise<string[]> {
  const created = [];
  for await (const { row, result } of resultsOf(store, status, 0)) {
    if (!result?.task || result.files.length === 0) continue;
    const files = result.files.map((file) => ({ ...file, path: `${folderOf(row)}/${file.path}` }));
    created.push({ task: result.task, files, bytes: files.reduce((sum, { bytes }) => sum + bytes, 0) });
  }
  const paths = await mapFiles(created, async ({ task, files }) => {
    const { blobs, records } = await store(task);
    // The files of a deleted task are gone.
    return (await records.start.read()) ? downloadFiles(blobs, files, folder) : [];
  });

  const name = taken.includes(RESULTS) ? `batch-${RESULTS}` : RESULTS;
  const partial = join(folder, `.${name}.part`);
  await mkdir(folder, PRIVATE_FOLDER);
  await pipeline(resultsTable(store, status), createWriteStream(partial, { flush: true }));
  await rename(partial, join(folder, name));
  syncPath(folder);
  return [name, ...paths.flat()];
}

/** The text of results.csv as it stands at `status`, piece by piece. */
export async function* resultsTable(store: StoreOf, status: Status): AsyncGenerator<string> {
  const [{ resultsCsv }, { outputNames }] = await Promise.all([
    import("../tables/results.js"),
    import("../routines/output.js"),
  ]);
  const { columns, spec } = (await open(store, status)).table;
  const learned = status.batch?.routine;
  const routine = learned
    ? parseLearned(await (await store(status.id)).blobs.get(learned)).routine
    : spec.routine;
  yield* resultsCsv({ columns, outputs: outputNames({ ...spec, routine }) }, rowsOf(store, status));
}

async function open(store: StoreOf, { id, batch: tally }: Status) {
  if (!tally) throw new InputError(`${id} is a task, not a batch.`);
  const { batch } = await store(id);
  return { batch, table: await batch.table(tally.table) };
}

/** With `state`, it leaves out the chunks that have no row in it. */
async function* resultsOf(store: StoreOf, status: Status, offset: number, state?: Row["state"]) {
  const { batch, table } = await open(store, status);
  const chunks = state
    ? await batch.chunksWith(table, state, hasEnded(status.state) ? "cancelled" : "pending")
    : [...table.chunks.keys()].slice(Math.floor(offset / CHUNK_ROWS));
  const read = async (chunk: number) => {
    const [rows, results] = await Promise.all([batch.rows(table, chunk), batch.results(chunk)]);
    return rows
      .map((row, at) => ({ row, result: results[at] }))
      .slice(Math.max(offset - chunk * CHUNK_ROWS, 0));
  };
  // The first chunk often fills a page, so it is read alone. Filtering by state may need every chunk, so those are read
  // concurrently.
  for (const chunk of chunks.splice(0, 1)) yield* await read(chunk);
  for await (const rows of pMapIterable(chunks, read, { concurrency: state ? 8 : 1 })) yield* rows;
}

/**
 * The row's number keeps folders distinct where keys differ only in case, or in characters that a file name cannot
 * have.
 */
function folderOf({ row, key }: TableRow): string {
  return `rows/${[row, ...(key.match(/[\p{L}\p{N}]+/gu) ?? [])].join("-").slice(0, 60).toWellFormed()}`;
}
