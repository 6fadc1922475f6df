import { randomUUID } from "node:crypto";
import { closeSync, constants, fstatSync, lstatSync, opendirSync, openSync } from "node:fs";
import { open, rename, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import pMap from "p-map";
import { InputError } from "../task/errors.js";
import { FILE_LIMITS } from "../task/files.js";
import { hasCode } from "./disk.js";
import { type Folder, giveToDesktop, makeDesktopFolder } from "./folder.js";
import type { ListedFile, WorkFile } from "./sandbox.js";

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;

/**
 * Node has no openat(2), but a path through /proc does the same. Opening one name at a time from an open folder follows
 * no symlink, not even one that the sandbox swaps in between two steps.
 */
const inside = (folder: number, name = "") => `/proc/self/fd/${folder}/${name}`;

const openFolder = (path: string) => openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

interface Listing {
  files: ListedFile[];
  skipped: string[];
  /** When a file was last written, renamed or deleted, in milliseconds since 1970. */
  changedAt: number;
}

/** The regular files under a folder that a sandbox can write, without those whose name matches `ignored`. */
export function listFiles(root: string, ignored: RegExp): Listing {
  const listing: Listing = { files: [], skipped: [], changedAt: 0 };
  let entries = 0;
  let bytes = 0;
  let pathBytes = 0;

  function visitFolder(address: string, parts: string[]): void {
    const folder = openFolder(address);
    try {
      listing.changedAt = Math.max(listing.changedAt, fstatSync(folder).ctimeMs);
      const names = namesIn(folder, FILE_LIMITS.entries - entries + 1);
      entries += names.length;
      if (entries > FILE_LIMITS.entries) listing.skipped.push([...parts, "…"].join("/"));
      for (const name of names) if (!ignored.test(name)) visit(inside(folder, name), [...parts, name]);
    } finally {
      closeSync(folder);
    }
  }

  function visit(address: string, parts: string[]): void {
    const path = parts.join("/");
    try {
      const stat = lstatSync(address, { bigint: true });
      const size = Number(stat.size);
      const fits =
        listing.files.length < FILE_LIMITS.files &&
        pathBytes < FILE_LIMITS.pathBytes &&
        size <= Math.min(FILE_LIMITS.fileBytes, FILE_LIMITS.totalBytes - bytes);
      const isReadable = (Number(stat.mode) & constants.S_IRUSR) !== 0;
      if (stat.isDirectory() && parts.length < FILE_LIMITS.depth && entries <= FILE_LIMITS.entries) {
        visitFolder(address, parts);
      } else if (stat.isFile() && fits && isReadable) {
        bytes += size;
        listing.changedAt = Math.max(listing.changedAt, Number(stat.ctimeMs));
        pathBytes += Buffer.byteLength(path);
        const stamp = [stat.ino, size, stat.mtimeNs, stat.ctimeNs].join("-");
        listing.files.push({ path, stamp, bytes: size, read: () => readRegular(root, parts) });
      } else {
        listing.skipped.push(path);
      }
    } catch (error) {
      if (!hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "EACCES", "ENAMETOOLONG")) throw error;
      // A name that is not UTF-8 cannot be found again. Any other that is missing was just deleted.
      if (!hasCode(error, "ENOENT") || path.includes("\ufffd")) listing.skipped.push(path);
    }
  }

  visitFolder(root, []);
  return listing;
}

/**
 * Files come before folders, so that a crowded subfolder cannot use up the limit before a result beside it is listed.
 */
function namesIn(folder: number, most: number): string[] {
  const files: string[] = [];
  const folders: string[] = [];
  const reader = opendirSync(inside(folder));
  try {
    while (files.length + folders.length < most) {
      const entry = reader.readSync();
      if (!entry) break;
      (entry.isDirectory() ? folders : files).push(entry.name);
    }
  } finally {
    reader.closeSync();
  }
  return [...files.sort(), ...folders.sort()];
}

async function* readRegular(root: string, parts: string[]): AsyncGenerator<Uint8Array> {
  // Without O_NONBLOCK, opening a named pipe that has taken the file's place would never return.
  const flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  let file = await open(root, flags);
  try {
    for (const name of parts) {
      const parent = file;
      file = await open(inside(parent.fd, name), flags);
      await parent.close();
    }
    const stat = await file.stat();
    if (!stat.isFile() || stat.size > FILE_LIMITS.fileBytes)
      throw new Error("It is not the file that was listed.");
    // Bounded, since the file can grow while it is read.
    yield* file.createReadStream({ end: FILE_LIMITS.fileBytes - 1, autoClose: false });
  } catch (cause) {
    throw new Error(`${parts.join("/")} changed in the sandbox before it could be read.`, { cause });
  } finally {
    await file.close();
  }
}

/** Enough to hide the store's latency. */
const PARALLEL_READS = 8;

/** Fills a folder that no sandbox has had access to yet, so it can hold no symlinks. */
export async function placeFiles(root: string, files: WorkFile[]): Promise<void> {
  // The caller removes the folder after a failure, so that is thrown only once nothing is being written any more.
  const failures: unknown[] = [];
  await pMap(
    files,
    async (file) => {
      if (failures.length === 0) await place(root, file).catch((error: unknown) => failures.push(error));
    },
    { concurrency: PARALLEL_READS },
  );
  if (failures.length > 0) throw failures[0];
}

/**
 * Adds files to the top of a running desktop's ~/work. Each is written outside and moved in, since a rename follows
 * no link that the sandbox may have put in its place.
 */
export async function addFiles({ path: outside, work }: Folder, files: WorkFile[]): Promise<void> {
  for (const file of files) {
    const draft = join(outside, `incoming-${randomUUID()}`);
    await writeFile(draft, await file.read());
    giveToDesktop(draft);
    await rename(draft, join(work, basename(file.path)));
  }
}

async function place(root: string, file: WorkFile): Promise<void> {
  const { path } = file;
  const parts = path.split("/");
  if (parts.some((part) => ["", ".", ".."].includes(part))) {
    throw new InputError(`The file ${JSON.stringify(path)} must have a path inside ~/work.`);
  }
  for (let depth = 1; depth < parts.length; depth++) makeDesktopFolder(join(root, ...parts.slice(0, depth)));
  await writeFile(join(root, path), await file.read());
  giveToDesktop(join(root, path));
}
