import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, mkdirSync, openSync, statSync } from "node:fs";
import { inheritedEnvironment } from "../settings/inherited.js";
import { hasCode } from "./disk.js";

/**
 * Runs `work` under an exclusive lock on the folder, which is created if it is missing. The lock is the kernel's, so it
 * works across processes and ends with its holder. It needs no timeout, and a kill -9 leaves nothing stale.
 */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const handle = openFolder(folder);
    if (handle === undefined) continue;
    try {
      // Node has no flock(2). A lock that flock(1) takes on our descriptor stays with us when it exits.
      const flock = spawn("flock", ["0"], {
        env: inheritedEnvironment(),
        stdio: [handle, "ignore", "ignore"],
      });
      const [code] = await once(flock, "exit");
      if (code !== 0) throw new Error(`${folder} cannot be locked; it must be on a local disk.`);
      // The previous holder may have removed the folder while we waited for its lock.
      if (statSync(folder, { throwIfNoEntry: false })?.ino === fstatSync(handle).ino) return await work();
    } finally {
      closeSync(handle);
    }
  }
}

function openFolder(folder: string): number | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    return openSync(folder, "r");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
