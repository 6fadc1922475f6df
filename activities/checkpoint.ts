import { isDeepStrictEqual } from "node:util";
import type { ListedFile, WorkFile } from "../sandbox/sandbox.js";
import { mapFiles } from "../store/files.js";
import type { LogWriter } from "../store/log-writer.js";
import { isExcelWorkbook } from "../task/files.js";
import type { StoredFile } from "../task/log.js";
import type { SandboxContext } from "./context.js";

/** Stores what has changed in ~/work, so that it outlives the sandbox and its host. Returns the paths with new content. */
export async function checkpoint({
  log,
  sandbox,
}: Pick<SandboxContext, "log" | "sandbox">): Promise<string[]> {
  const [listed, last] = await Promise.all([sandbox.work(), log.checkpoint()]);
  const before = { files: last?.files ?? log.origin.files, skipped: last?.skipped ?? [] };
  const stamped = new Map(last?.files.map((file) => [file.path, file]));
  const stored = new Set([...log.origin.files, ...before.files].map(({ hash }) => hash));

  // What Calc has saved of a workbook is stored only once it has been made whole.
  const isNewWorkbook = ({ path, stamp }: ListedFile) =>
    isExcelWorkbook(path) && stamped.get(path)?.stamp !== stamp;
  const losses = listed.files.some(isNewWorkbook) ? await sandbox.restoreWorkbooks() : undefined;
  const work = losses ? await sandbox.work() : listed;

  async function keep(file: ListedFile) {
    const { path, stamp } = file;
    const known = stamped.get(path);
    if (known?.stamp === stamp) return known;
    const { hash, bytes } = await log.store.blobs.putStream(file.read(), stored);
    const loss = known?.loss ?? losses?.find((each) => each.path === path)?.loss;
    return { path, stamp, bytes, hash, ...(loss && { loss }) };
  }

  const now = { files: await mapFiles(work.files, keep), skipped: work.skipped };
  if (!isDeepStrictEqual(now, before)) log.add({ kind: "checkpoint", ...now });
  return changedSince(before.files, now.files).map(({ path }) => path);
}

export async function storedWork(log: LogWriter): Promise<StoredFile[]> {
  return (await log.checkpoint())?.files ?? log.origin.files;
}

/** What a new sandbox gets in ~/work. */
export async function filesToRestore(log: LogWriter): Promise<WorkFile[]> {
  return (await storedWork(log)).map(({ path, hash }) => ({ path, read: () => log.store.blobs.read(hash) }));
}

/** What the task created or changed. */
export async function filesToReturn(log: LogWriter): Promise<StoredFile[]> {
  const files = changedSince(log.origin.files, await storedWork(log));
  return files.map(({ path, hash, bytes }) => ({ path, hash, bytes }));
}

function changedSince(before: StoredFile[], now: StoredFile[]): StoredFile[] {
  const hashes = new Map(before.map(({ path, hash }) => [path, hash]));
  return now.filter(({ path, hash }) => hashes.get(path) !== hash);
}
