import { lstat, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { INSIDE } from "../../protocol.js";
import type { IdleDetector } from "../idle-detector.js";

/** A large workbook on a saturated machine. */
const SAVE_MS = 120_000;

/** An app that has been idle for this long without writing a file is assumed not to save. */
const LATE_MS = 3000;

/** Calc and the editor write a draft beside the file first, and then rename it. */
const DRAFT = /^(lu\w+\.tmp|\.goutputstream-\w+)$/;
const LOCK = /^\.~lock\./;

/** `unfinished`: the app was still at work when the wait ran out, so the file may yet be written. */
export type SaveOutcome = "written" | "unwritten" | "unfinished";

/** One save by an app, which is over when a file in ~/work has been written. */
export class FileSave {
  private outcome: SaveOutcome | undefined;

  private constructor(
    private readonly before: string[],
    private readonly idle: IdleDetector,
  ) {}

  /** Call it before the input that saves. */
  static async begin(idle: IdleDetector): Promise<FileSave> {
    return new FileSave((await readWork()).stamps, idle);
  }

  /** A wait that was cut off goes on when this is called again. */
  async wait(signal: AbortSignal): Promise<SaveOutcome> {
    this.outcome ??= await this.watch(signal);
    return this.outcome;
  }

  private async watch(signal: AbortSignal): Promise<SaveOutcome> {
    const deadline = performance.now() + SAVE_MS;
    let busyAt = performance.now();
    let last = await readWork();
    while (performance.now() < deadline) {
      this.idle.noteInput();
      const isCalm = await this.idle.wait("action", signal);
      const work = await readWork();
      const isAtRest = isCalm && !work.hasDraft && work.stamps.join() === last.stamps.join();
      last = work;
      if (!isAtRest) busyAt = performance.now();
      else if (work.stamps.some((stamp) => !this.before.includes(stamp))) return "written";
      else if (performance.now() - busyAt > LATE_MS) return "unwritten";
    }
    return "unfinished";
  }
}

/** A stamp for each file in ~/work, which changes whenever the file is written. */
async function readWork(): Promise<{ stamps: string[]; hasDraft: boolean }> {
  const paths = (await readdir(INSIDE.work, { recursive: true })).filter(
    (path) => !LOCK.test(basename(path)),
  );
  const stamps = await Promise.all(
    paths.map(async (path) => {
      // A draft may have gone since the folder was read.
      const stats = await lstat(join(INSIDE.work, path)).catch(() => undefined);
      return stats?.isFile() ? [`${path} ${stats.ino} ${stats.size} ${stats.ctimeMs}`] : [];
    }),
  );
  return { stamps: stamps.flat(), hasDraft: paths.some((path) => DRAFT.test(basename(path))) };
}
