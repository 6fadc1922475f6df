import { resolve } from "node:path";
import type { CheckedTable } from "../tables/read.js";
import type { BatchInput } from "../task/batch.js";
import { workName } from "../task/parse.js";
import type { Spec } from "../task/spec.js";
import type { TaskInput } from "../task/workflow.js";
import { uploadFiles } from "./files.js";
import { setNotifyAside } from "./notify.js";
import type { TaskStore } from "./store.js";

/** The host's paths mean nothing to a worker, and are none of its business. */
function namesInWork({ files }: Spec): string[] {
  return files.map((path) => workName(resolve(path)));
}

/** Stores a task's `files` and returns its workflow's argument. Without files, the store is not even opened. */
export async function stageTask(store: () => Promise<TaskStore>, spec: Spec): Promise<TaskInput> {
  const files = spec.files.length > 0 ? await uploadFiles((await store()).blobs, spec.files) : [];
  return { task: { ...spec, files: namesInWork(spec) }, files };
}

/** Stores a table with its task's `files` and returns its workflow's argument. */
export async function stageBatch(
  { blobs, batch, records }: TaskStore,
  { spec, rows, ...rest }: CheckedTable,
): Promise<BatchInput> {
  const files = await uploadFiles(blobs, spec.files);
  const stored = await setNotifyAside(records, { ...spec, files: namesInWork(spec) });
  const table = await batch.putTable({ ...rest, spec: stored, files }, rows);
  return { table, total: rows.length };
}
