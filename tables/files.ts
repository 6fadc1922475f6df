import { access, constants, realpath, stat } from "node:fs/promises";
import { basename, relative, resolve, sep } from "node:path";
import pMap from "p-map";
import { FILE_LIMITS } from "../task/files.js";
import { brief } from "../task/text.js";
import type { Wanted } from "./columns.js";
import type { TableRecord } from "./records.js";

/** Enough to hide the latency of a network drive. */
const AT_ONCE = { concurrency: 16 };

/** A file that a `file` cell names. */
export interface RowFile {
  /** The file's path on this machine. */
  source: string;
  /** The file's path under ~/work. */
  path: string;
  bytes: number;
}

/** Finds the files that each record names. Adds to `problems` each row whose file cannot be copied into the sandbox. */
export async function findRowFiles(
  records: TableRecord[],
  { columns, sharedFiles }: Wanted,
  folder: string,
  taskFiles: string[],
  problems: string[],
): Promise<Map<TableRecord, RowFile[]>> {
  const positions = columns.flatMap(({ type }, at) => (type === "file" ? [at] : []));
  const namedBy = ({ first, rows }: TableRecord) => [
    ...sharedFiles.map((path) => ({ row: first.row, path })),
    ...rows.flatMap(({ row, values }) =>
      positions.flatMap((at) => (values[at] ? { row, path: values[at] } : [])),
    ),
  ];
  const found = new Map<string, RowFile | string>();
  const paths = new Set(records.flatMap((record) => namedBy(record).map(({ path }) => path)));
  const root = await realpath(folder);
  // A path from --input is trusted, since it is the user's own choice. A table may come from somebody else.
  const find = async (path: string) =>
    (sharedFiles.includes(path) ? undefined : await whyOffLimits(root, path)) ?? inspect(resolve(root, path));
  await pMap(paths, async (path) => found.set(path, await find(path)), AT_ONCE);

  const taken = new Set(taskFiles.map((path) => basename(resolve(path))));
  const files = new Map<TableRecord, RowFile[]>();
  const faults = new Set<string>();
  for (const record of records) {
    const own = new Map<string, RowFile>();
    for (const { row, path } of namedBy(record)) {
      const file = found.get(path) ?? "";
      const fault = typeof file === "string" ? file : nameClash(file, own.get(file.path), taken);
      if (fault) faults.add(`Row ${row} names the file "${brief(path, 200)}", which ${fault}.`);
      else if (typeof file !== "string") own.set(file.path, file);
    }
    if (own.size > 0) files.set(record, [...own.values()]);
  }
  for (const fault of faults) problems.push(fault);
  return files;
}

/** Why a cell may not name this path, if so. Hidden folders hold keys and settings, and a symlink may lead anywhere. */
async function whyOffLimits(root: string, path: string): Promise<string | undefined> {
  const source = resolve(root, path);
  const names = relative(root, await realpath(source).catch(() => source)).split(sep);
  if (names[0] === "..")
    return "is outside the table's folder (move the table to a folder that holds its files)";
  return names.some((name) => name.startsWith(".")) ? "is hidden, or in a hidden folder" : undefined;
}

/** Returns the file, or why it cannot be used. */
async function inspect(source: string): Promise<RowFile | string> {
  const stats = await access(source, constants.R_OK)
    .then(() => stat(source))
    .catch(() => undefined);
  if (!stats) return "does not exist relative to the table, or cannot be read";
  if (!stats.isFile()) return stats.isDirectory() ? "is a folder" : "is not a regular file";
  if (stats.size > FILE_LIMITS.fileBytes)
    return `is over the limit of ${FILE_LIMITS.fileBytes / 2 ** 20} MB a file`;
  return { source, path: basename(source), bytes: stats.size };
}

/** Two files of one name would be one file in ~/work. */
function nameClash(file: RowFile, namesake: RowFile | undefined, taken: Set<string>): string | undefined {
  if (taken.has(file.path)) return `has the same name as one of the task's "files" (rename one)`;
  return namesake && namesake.source !== file.source
    ? "has the same name as another file of that row (rename one)"
    : undefined;
}
