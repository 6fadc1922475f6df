import { execFile } from "node:child_process";
import { readdirSync, statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, readText } from "../disk.js";
import { SCRATCH } from "../provider.js";

// The guard enforces quotas by measuring, since only root or a service manager can have the kernel limit a group of
// processes.

/** How often usage is measured. A desktop can exceed its quota by whatever it allocates in this time. */
const SAMPLE_MS = 1000;
/**
 * Measuring the folders spawns du. So that is done only this often, or sooner if the disk's free space has dropped
 * enough to matter.
 */
const RECOUNT_MS = 10_000;

/** Resolves with the reason once the desktop whose root folder is `root` uses more memory than the limit. */
export async function untilOverMemory(limit: number, root: () => string | undefined): Promise<string> {
  while (memoryBytes(root()) <= limit) await sleep(SAMPLE_MS);
  return `it took more than ${size(limit)} of memory`;
}

/** Resolves with the reason once the desktop's writable folders take more disk space than the limit. */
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

/** The error is ignored: du fails if a file is deleted while it counts, but it still prints the total. */
function diskBytes(folders: string[]): Promise<number> {
  return new Promise((resolve) =>
    execFile("du", ["--summarize", "--total", "--block-size=1", "--", ...folders], (_error, output) =>
      resolve(Number(/(\d+)\t.*\n$/.exec(output)?.[1] ?? 0)),
    ),
  );
}

/**
 * The memory that the kernel cannot reclaim: the processes' anonymous, shared and swapped pages, and the tmpfs folders.
 */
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
