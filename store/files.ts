import { createReadStream } from "node:fs";
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import pMap from "p-map";
import { syncPath } from "../settings/durable.js";
import { InputError } from "../task/errors.js";
import { FILE_LIMITS } from "../task/files.js";
import type { StoredFile } from "../task/log.js";
import { workName } from "../task/parse.js";
import { AT_ONCE } from "./batches.js";
import { type Blobs, hashOf } from "./blobs.js";
import { CHUNK_BYTES, SMALL_BYTES } from "./spool.js";

interface LocalFile {
  source: string;
  /** Under ~/work. */
  path: string;
  bytes: number;
}

const megabytes = (bytes: number) => `${Math.ceil(bytes / 2 ** 20)} MB`;

/**
 * Lists a task's `files`, with all the files in its folders. Throws an `InputError` for one that is unreadable or over
 * a limit.
 */
export async function findFiles(names: string[]): Promise<LocalFile[]> {
  const found: LocalFile[] = [];
  let total = 0;

  async function visit(source: string, path: string): Promise<void> {
    const stats = await stat(source).catch(() => {
      throw new InputError(`The file ${source} does not exist, or cannot be read.`);
    });
    if (stats.isDirectory()) {
      for (const name of await readdir(source)) await visit(join(source, name), `${path}/${name}`);
      return;
    }
    if (!stats.isFile()) throw new InputError(`${source} is not a regular file.`);
    found.push({ source, path, bytes: stats.size });
    total += stats.size;
    const { files, fileBytes, totalBytes } = FILE_LIMITS;
    if (stats.size > fileBytes)
      throw new InputError(`${source} is over the limit of ${megabytes(fileBytes)} a file.`);
    if (found.length > files || total > totalBytes) {
      throw new InputError(
        `"files" is over the limit of ${files} files and ${megabytes(totalBytes)} in all.`,
      );
    }
  }

  for (const name of names) await visit(resolve(name), workName(resolve(name)));
  return found;
}

/** Works on small files concurrently, to hide the store's latency. Large ones go in turn, since each takes temporary disk space. */
export function mapFiles<File extends { bytes: number }, T>(
  files: Iterable<File>,
  work: (file: File) => Promise<T>,
): Promise<T[]> {
  let large: Promise<T> | undefined;
  return pMap(
    files,
    (file) => {
      const start = () => work(file);
      return file.bytes <= SMALL_BYTES ? start() : (large = large?.then(start) ?? start());
    },
    AT_ONCE,
  );
}

export async function uploadFiles(blobs: Blobs, names: string[]): Promise<StoredFile[]> {
  return mapFiles(await findFiles(names), (file) => uploadFile(blobs, file));
}

export async function uploadFile(blobs: Blobs, { source, path }: LocalFile): Promise<StoredFile> {
  const { bytes, hash } = await blobs.putStream(createReadStream(source, { highWaterMark: CHUNK_BYTES }));
  return { path, bytes, hash };
}

/** A folder that we make for a task's files is closed to other users. One that exists keeps its mode. */
export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

/** Each file appears whole and verified, or not at all, even after a power cut. */
export function downloadFiles(blobs: Blobs, files: StoredFile[], folder: string): Promise<string[]> {
  return mapFiles(files, async ({ path, hash }) => {
    const target = join(folder, path);
    const partial = join(dirname(target), `.${hashOf(path)}.part`);
    await mkdir(dirname(target), PRIVATE_FOLDER);
    const spool = await blobs.open(hash, { folder: dirname(target) });
    try {
      await writeFile(partial, spool.read(), { flush: true });
      await rename(partial, target);
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    } finally {
      await spool.close();
    }
    syncPath(dirname(target));
    return path;
  });
}
