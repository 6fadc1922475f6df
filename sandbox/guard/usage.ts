import { execFile } from "node:child_process";
import { readdirSync, statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, readText } from "../disk.js";
import { SCRATCH } from "../provider.js";

// Only root or a service manager can have the kernel enforce a quota on a group of processes, so the guard measures.

/** A desktop gets past its quota by what it can take in this time. */
const SAMPLE_MS = 1000;
/** Counting files takes a process. It is done when the disk has filled up enough to matter, and this often. */
const RECOUNT_MS = 10_000;

/** Resolves, with what it did, once the desktop whose files lie under `root` has taken too much memory. */
export async function untilOverMemory(limit: number, root: () => string | undefined): Promise<string> {
  while (memoryBytes(root()) <= limit) await sleep(SAMPLE_MS);
  return `it took more than ${size(limit)} of memory`;
}

/** The same for the folders that it can write. */
export async function untilOverDisk(limit: number, folders: [string, ...string[]]): Promise<string> {
  for (let bytes = 0; bytes <= limit; bytes = await diskBytes(folders)) {
    const free = freeBytes(folders[0]);
    const deadline = performance.now() + RECOUNT_MS;
    do await sleep(SAMPLE_MS);
    while (bytes + free - freeBytes(folders[0]) <= limit && performance.now() < deadline);
  }
  return `its files and its browser's profile took more than ${size(limit)} of disk`;
}

const size = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MiB`;

function freeBytes(path: string): number {
  const { bfree, bsize } = statfsSync(path);
  return bfree * bsize;
}

/** du fails where a file goes while it counts, and gives the total all the same. */
function diskBytes(folders: string[]): Promise<number> {
  return new Promise((resolve) =>
    execFile("du", ["--summarize", "--total", "--block-size=1", "--", ...folders], (_error, output) =>
      resolve(Number(/(\d+)\t.*\n$/.exec(output)?.[1] ?? 0)),
    ),
  );
}

/** What the kernel cannot drop: the processes' own and shared pages, swapped ones too, and the folders in memory. */
function memoryBytes(root: string | undefined): number {
  if (root === undefined) return 0;
  try {
    const statuses = readdirSync(`${root}/proc`)
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => readText(`${root}/proc/${pid}/status`));
    const kilobytes = statuses.join("").match(/(?<=^(RssAnon|RssShmem|VmSwap):\s+)\d+/gm) ?? [];
    const scratch = Object.keys(SCRATCH).map((path) => statfsSync(root + path));
    return [
      ...kilobytes.map((count) => Number(count) * 1024),
      ...scratch.map(({ blocks, bfree, bsize }) => (blocks - bfree) * bsize),
    ].reduce((sum, bytes) => sum + bytes);
  } catch (error) {
    // The desktop has just ended.
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES")) return 0;
    throw error;
  }
}
