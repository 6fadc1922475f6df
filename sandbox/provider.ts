import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Boot, INSIDE } from "../sandbox-image/protocol.js";
import { inheritedEnvironment } from "../settings/inherited.js";
import { messageOf } from "../task/errors.js";
import { brief } from "../task/text.js";
import { hasCode } from "./disk.js";
import type { Folder } from "./folder.js";
import type { Command } from "./processes.js";

/** One way to isolate a desktop. It keeps no state outside the folder, so any process can take over. */
export interface Provider {
  /** Starts the executor on a folder that `prepareFolder` has set up. The executor outlives the caller. */
  start(folder: Folder, boot: Boot): Promise<void>;
  isRunning(folder: Folder): Promise<boolean>;
  /**
   * The host's path to the desktop's root folder, by which the guard measures memory. Undefined if the provider limits
   * memory itself.
   */
  rootOf(folder: Folder): string | undefined;
  /** Gives the executor `graceMs` to close the browser, and returns once no process of the desktop is left. */
  stop(folder: Folder, graceMs: number): Promise<void>;
  /** What to spawn so that `command` runs in a fresh sandbox that holds only ~/work, read-only. */
  isolate(folder: Folder, command: Command, env: Record<string, string>): Command;
}

const GIB = 2 ** 30;

/** Several times what a browser and a workbook need together, and well below what would harm a host. */
export const QUOTA = { memoryBytes: 4 * GIB, diskBytes: 4 * GIB };

/** What the kernel enforces. */
export const LIMITS = {
  fileBytes: 2 * GIB,
  cores: 2,
  /** Threads count too. */
  processes: 2048,
  /** When memory runs out, the kernel ends a desktop's processes before the worker. */
  oomScore: 500,
};

/** The writable folders that live in memory, with their sizes. */
export const SCRATCH = { "/tmp": GIB, "/dev/shm": GIB, [INSIDE.home]: GIB, [INSIDE.browser]: GIB };

/** Runs a test sandbox. Returns why it failed, or undefined if it worked. */
export async function probe([program, ...args]: Command): Promise<string | undefined> {
  try {
    await promisify(execFile)(program, args, { env: inheritedEnvironment() });
    return undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return `${program} is not installed.`;
    // The first line only repeats the command.
    return (
      brief(messageOf(error).replace(/^Command failed.*\n/, ""), 500) || `${program} failed without a word.`
    );
  }
}
