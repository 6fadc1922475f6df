import { resolve } from "node:path";
import { describeLeftOut } from "../tables/body.js";
import type { CheckedTable } from "../tables/read.js";
import type { BatchInput, BatchRules, Table, TableRow } from "../task/batch.js";
import type { StoredFile } from "../task/log.js";
import { workName } from "../task/parse.js";
import type { Spec } from "../task/spec.js";
import type { TaskInput } from "../task/workflow.js";
import type { Blobs } from "./blobs.js";
import { mapFiles, uploadFile, uploadFiles } from "./files.js";
import { setNotifyAside } from "./notify.js";
import type { TaskStore } from "./store.js";

/** A worker gets only the files' names. The client's paths are useless to it, and may be private. */
function namesInWork({ files }: Spec): string[] {
  return files.map((path) => workName(resolve(path)));
}

/** Stores a task's `files` and returns its workflow's argument. Without files, the store is not even opened. */
export async function stageTask(store: () => Promise<TaskStore>, spec: Spec): Promise<TaskInput> {
  const files = spec.files.length > 0 ? await uploadFiles((await store()).blobs, spec.files) : [];
  return { task: { ...spec, files: namesInWork(spec) }, files };
}

/** Stores a table with its task's `files` and those of its rows, and returns its workflow's argument. */
export async function stageBatch(
  { blobs, batch, records }: TaskStore,
  { spec, rows, rowFiles, leftOut, ...rest }: CheckedTable,
): Promise<BatchInput> {
  const files = await uploadFiles(blobs, spec.files);
  const stored = await setNotifyAside(records, { ...spec, files: namesInWork(spec) });
  const table = await batch.putTable(
    { ...rest, spec: stored, files, leftOut: describeLeftOut(leftOut) },
    await withFiles(blobs, rows, rowFiles),
  );
  return { table, total: rows.length };
}

/** Copies a stored table and its files to another batch, so that the first batch can be deleted. */
export async function restageBatch(
  from: TaskStore,
  to: TaskStore,
  table: Table,
  rules: BatchRules,
): Promise<BatchInput> {
  const rows: TableRow[] = [];
  for (const chunk of table.chunks.keys()) rows.push(...(await from.batch.rows(table, chunk)));
  const files = [...table.files, ...rows.flatMap((row) => row.files ?? [])];
  await mapFiles(new Map(files.map((file) => [file.hash, file])).values(), ({ hash }) =>
    to.blobs.copyFrom(from.blobs, hash),
  );
  const notify = await from.records.notify.read();
  if (notify) await to.records.notify.write(notify);
  return { table: await to.batch.putTable({ ...table, rules }, rows), total: table.total };
}

/** A file that many rows name is uploaded once. */
async function withFiles(
  blobs: Blobs,
  rows: TableRow[],
  rowFiles: CheckedTable["rowFiles"],
): Promise<TableRow[]> {
  const distinct = new Map([...rowFiles.values()].flat().map((file) => [file.source, file]));
  const stored = new Map<string, StoredFile>();
  await mapFiles(distinct.values(), async (file) => stored.set(file.source, await uploadFile(blobs, file)));
  return rows.map((row) => {
    const files = rowFiles.get(row.id)?.flatMap(({ source }) => stored.get(source) ?? []);
    return files ? { ...row, files } : row;
  });
}
