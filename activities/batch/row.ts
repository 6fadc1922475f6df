import { hashOf } from "../../store/blobs.js";
import type { LogWriter } from "../../store/log-writer.js";
import type { Store } from "../../store/store.js";
import type { Action } from "../../task/action.js";
import type { Table, TableRow } from "../../task/batch.js";
import type { StoredFile } from "../../task/log.js";
import type { Spec } from "../../task/spec.js";
import type { RowEnd } from "../../task/status.js";
import { allowedHosts, fillSpec } from "../../task/template.js";
import { filesToReturn } from "../checkpoint.js";
import { beginLog } from "../lifecycle.js";
import type { Dependencies } from "../step.js";
import { hashValues } from "./standing.js";
import { type BatchRef, currentFiles } from "./working-copy.js";

/** What a batch tells the task of one row. The row's values stay in the store. */
export interface RowOrder extends BatchRef {
  index: number;
  attempt: number;
  /** An earlier attempt may have done it. */
  doubtful: boolean;
  /** That attempt was this batch's own, so this one only runs the checks. */
  revisit: boolean;
  routine: boolean;
}

export function specOf({ spec }: Table, { values }: TableRow): Spec {
  return { ...spec, inputs: { ...spec.inputs, ...values } };
}

/** A desktop's allowlist and its files are set when it boots. */
export function fitOf(spec: Spec, files: StoredFile[]): string {
  return hashOf(JSON.stringify([allowedHosts(fillSpec(spec)), files])).slice(0, 16);
}

export async function openRow(store: Store, order: RowOrder) {
  const { batch } = store(order.batch);
  const table = await batch.table(order.table);
  const row = await batch.row(table, order.index);
  const { attempt, index } = order;
  const mark = (state: Exclude<RowEnd, "skipped"> | "begun", copy?: string) =>
    batch.record(row).write({ state, attempt, batch: order.batch, index, values: hashValues(row), copy });
  return { batch, table, row, mark };
}

/** What the row did to ~/work: the task's `files` that it changed, and the files that it created. */
export async function changesIn(log: LogWriter) {
  const isGiven = ({ path }: StoredFile) => log.origin.files.some((file) => file.path === path);
  const files = await filesToReturn(log);
  return { changed: files.filter(isGiven), created: files.filter((file) => !isGiven(file)) };
}

/**
 * Whether such an action was ever chosen for the row. A person who took the desktop over may have done anything, and
 * so may a routine, whose turns are missing from the log where its host was lost.
 */
export async function everChose(log: LogWriter, isSuch: (action: Action) => boolean): Promise<boolean> {
  for await (const { event } of log.store.entries.backFrom((await log.commit()).head)) {
    if (event.kind === "resume" && event.tookOver) return true;
    if (event.kind === "session" && event.routine?.signsIn === false) return true;
    const calls = event.kind === "reply" ? event.calls : [];
    if (calls.some(({ intent }) => intent.kind === "action" && isSuch(intent.action))) return true;
  }
  return false;
}

export function createBeginRow({ store }: Dependencies) {
  return async function beginRow(id: string, order: RowOrder) {
    const { table, row } = await openRow(store, order);
    const files = await currentFiles(store, order, table);
    return beginLog(
      store,
      id,
      { kind: "task", spec: specOf(table, row), files, row: { columns: table.columns, marks: row.marks } },
      order,
    );
  };
}
