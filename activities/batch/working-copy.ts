import { isDeepStrictEqual } from "node:util";
import type { WorkingCopy } from "../../store/batches.js";
import { Tampered } from "../../store/blobs.js";
import type { LogWriter } from "../../store/log-writer.js";
import type { AppRecord } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import type { Table } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import type { StoredFile } from "../../task/log.js";

/** Identifies a batch, its table, and the working copy of its task's `files`. */
export interface BatchRef {
  batch: string;
  table: string;
  copy: string;
}

/**
 * Rows that an earlier batch added to a workbook are skipped, so this batch must go on with that workbook, or its
 * own would lack them. Where there are none, or the user has handed in other files since, it begins a copy of its own.
 */
export async function chooseCopy(
  store: Store,
  id: string,
  table: Table,
  records: AppRecord[],
): Promise<string> {
  const done =
    table.files.length > 0 && !table.rules.again ? records.filter(({ state }) => state === "succeeded") : [];
  for (const name of new Set(done.flatMap(({ copy }) => copy ?? []))) {
    const copy = await store(id).batch.copy(name).read();
    if (!copy || !descendsFrom(copy, table.files)) continue;
    await adopt(store, id, copy, table.files).catch((error: unknown) => {
      throw error instanceof Tampered ? deleted(copy) : error;
    });
    return name;
  }
  return id;
}

/** The task's `files` as a row was given them, without those that are the row's own. */
export function sharedFiles({ origin: { files, row } }: LogWriter): StoredFile[] {
  return files.filter(({ path }) => !row?.files?.includes(path));
}

function descendsFrom({ changed, versions }: WorkingCopy, given: StoredFile[]): boolean {
  return changed.every((file) =>
    given.some(({ path, hash }) => path === file.path && [file.hash, ...versions].includes(hash)),
  );
}

function deleted({ changed, holder }: WorkingCopy): InputError {
  const names = changed.map(({ path }) => path).join(", ");
  return new InputError(
    `Rows of this table are done, but the batch ${holder} had them in ${names} and has been deleted. Give the task that batch's result, or run every row with --again.`,
  );
}

async function adopt(
  store: Store,
  id: string,
  { changed, holder }: WorkingCopy,
  given: StoredFile[],
): Promise<void> {
  for (const { hash } of holder === id ? [] : changed) {
    const isGiven = given.some((file) => file.hash === hash);
    if (!isGiven) await store(id).blobs.copyFrom(store(holder).blobs, hash);
  }
}

/** The task's `files` as the rows so far have left them. The batch has their blobs. */
export async function currentFiles(store: Store, ref: BatchRef, { files }: Table): Promise<StoredFile[]> {
  const copy = files.length > 0 ? await store(ref.batch).batch.copy(ref.copy).read() : undefined;
  if (!copy) return files;
  await adopt(store, ref.batch, copy, files);
  return overlay(files, copy.changed);
}

function overlay(files: StoredFile[], changed: StoredFile[]): StoredFile[] {
  return files.map((file) => changed.find(({ path }) => path === file.path) ?? file);
}

/**
 * Applies a row's changes to the working copy, and returns all its files. Returns undefined if that would overwrite
 * another row's changes.
 */
export async function commit(
  store: Store,
  ref: BatchRef,
  table: Table,
  log: LogWriter,
  changed: StoredFile[],
) {
  const before = sharedFiles(log);
  const after = overlay(before, changed);
  const now = await currentFiles(store, ref, table);
  // An earlier attempt of this activity may have got this far.
  if (isDeepStrictEqual(now, after)) return after;
  if (table.rules.parallel > 1 || !isDeepStrictEqual(now, before)) return undefined;

  const { batch, blobs } = store(ref.batch);
  for (const { hash } of changed) await blobs.copyFrom(log.store.blobs, hash);
  const copy = await batch.copy(ref.copy).read();
  const all = after.filter(
    ({ hash }, index) =>
      hash !== table.files[index]?.hash || copy?.changed.some(({ path }) => path === after[index]?.path),
  );
  const given = table.files.filter(({ path }) => all.some((file) => file.path === path));
  const inherited = copy?.holder === ref.batch ? [] : (copy?.changed ?? []);
  const versions = new Set([...(copy?.versions ?? []), ...[...given, ...inherited].map(({ hash }) => hash)]);
  await batch.copy(ref.copy).write({ changed: all, holder: ref.batch, versions: [...versions] });
  return after;
}
