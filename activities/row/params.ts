import type { RowMemory } from "../../rows/state.js";
import { hashOf } from "../../store/blobs.js";
import type { LogWriter } from "../../store/log-writer.js";
import type { AppRecord } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import { hashValues } from "../../tables/fingerprints.js";
import { specOfRow, type Table, type TableRow } from "../../task/batch.js";
import type { StoredFile } from "../../task/log.js";
import type { Spec } from "../../task/spec.js";
import { allowedHosts, appOf, fillSpec } from "../../task/template.js";
import { type BatchRef, sharedFiles } from "../batch/working-copy.js";
import { filesToReturn } from "../checkpoint.js";
import type { Subject } from "../steps.js";

/** What a batch tells the task of one row. The row's values stay in the store. */
export interface RowParams extends BatchRef {
  index: number;
  attempt: number;
}

export function taskOf({ id }: TableRow, attempt: number): string {
  return `${id}.${attempt}`;
}

export function appOfRow(table: Table, row: TableRow): string {
  return appOf(fillSpec(specOfRow(table, row)));
}

export function subjectOf(table: Table, row: TableRow): Subject {
  const { columns, types, key } = table;
  const { marks, lines, files, values } = row;
  const keyValues = (key.length > 0 ? key : marks).flatMap((name) => values[name] ?? []);
  return {
    spec: specOfRow(table, row),
    row: { columns, marks, key: keyValues, lines, types, files: files?.map(({ path }) => path) },
  };
}

/**
 * A value that is equal for rows that can share a desktop. A desktop's allowlist and shared files are fixed at its
 * boot.
 */
export function fitOf(spec: Spec, files: StoredFile[]): string {
  return hashOf(JSON.stringify([allowedHosts(fillSpec(spec)), files])).slice(0, 16);
}

export async function openRow(store: Store, params: RowParams) {
  const { batch, rows } = store(params.batch);
  const table = await batch.table(params.table);
  const row = await batch.row(table, params.index);
  const app = appOfRow(table, row);
  const { attempt, index } = params;
  return {
    batch,
    table,
    row,
    app,
    recall: async () => (await rows.read(row.id, app)).record,
    /** Without a `progress`, only the attempt is put on record. */
    remember: (progress?: RowMemory & Pick<AppRecord, "state" | "copy">) =>
      rows.write(
        row.id,
        app,
        attempt,
        progress && { ...progress, attempt, batch: params.batch, index, values: hashValues(row) },
      ),
  };
}

/** What the row did to ~/work: the task's `files` that it changed, and the files that it created. */
export async function changesIn(log: LogWriter) {
  const isShared = ({ path }: StoredFile) => sharedFiles(log).some((file) => file.path === path);
  const files = await filesToReturn(log);
  return { changed: files.filter(isShared), created: files.filter((file) => !isShared(file)) };
}
