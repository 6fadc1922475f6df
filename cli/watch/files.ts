import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Task } from "../../client/client.js";
import { InputError } from "../../task/errors.js";

const DEFAULT_PARENT = "out";

/** Refuses an --out that cannot be written, before any work is paid for. */
export function checkOut(out: string | undefined): void {
  if (out === undefined) return;
  let existing = resolve(out);
  while (!existsSync(existing)) existing = dirname(existing);
  if (!statSync(existing).isDirectory()) throw new InputError(`--out: ${existing} is not a folder.`);
  try {
    accessSync(existing, constants.W_OK);
  } catch {
    throw new InputError(`--out: you may not write to ${existing}.`);
  }
}

/** Fetches a task's files and returns their folder. Without `out` that is a new one, so nothing is overwritten. */
export async function fetchFiles(task: Task, out: string | undefined): Promise<string> {
  const folder = resolve(out ?? newFolder(join(DEFAULT_PARENT, task.id)));
  await task.download(folder);
  return folder;
}

function newFolder(wanted: string): string {
  return mkdirSync(wanted, { recursive: true, mode: 0o700 }) === undefined
    ? mkdtempSync(`${wanted}-`)
    : wanted;
}
