import { closeSync, openSync, readdirSync, readSync } from "node:fs";

/**
 * Watches whether the desktop's threads have work to do. A busy application draws nothing, so a still
 * screen alone does not show that it has finished.
 */
export class Threads {
  private readonly buffer = Buffer.alloc(128);
  /** For each thread that was busy in the last sample, since when it has been so in every sample. */
  private busySince = new Map<string, number>();
  private readonly ignoredThreads = new Set<string>();
  private sampledAt = 0;

  /** `ignored` returns the id of a process session, the shell's, whose threads do not count. */
  constructor(private readonly ignored: () => number | undefined) {}

  /** For how long the busiest thread has been seen at work, in milliseconds. Undefined where all are idle. */
  sample(): number | undefined {
    const now = performance.now();
    const busy = new Set(this.busy());
    const unbroken = now - this.sampledAt < 100;
    for (const thread of this.ignoredThreads) if (!busy.delete(thread)) this.ignoredThreads.delete(thread);
    this.busySince = new Map([...busy].map((id) => [id, (unbroken && this.busySince.get(id)) || now]));
    this.sampledAt = now;
    return busy.size === 0 ? undefined : now - Math.min(...this.busySince.values());
  }

  /** Ignores the threads that are busy now until they are next idle, so that an endless loop is waited for only once. */
  ignoreBusy(): void {
    for (const thread of this.busySince.keys()) this.ignoredThreads.add(thread);
  }

  private *busy(): Generator<string> {
    const ignored = String(this.ignored());
    for (const pid of list("/proc")) {
      if (!/^\d/.test(pid) || Number(pid) === process.pid) continue;
      for (const thread of list(`/proc/${pid}/task`)) {
        const [state, , , session] = this.stat(`/proc/${pid}/task/${thread}/stat`);
        if (session === ignored) break;
        if (state === "R" || state === "D") yield thread;
      }
    }
  }

  /** The first fields after the thread's name, or none where the thread has ended. */
  private stat(path: string): string[] {
    let file: number | undefined;
    try {
      file = openSync(path, "r");
      const text = this.buffer.toString("latin1", 0, readSync(file, this.buffer));
      return text.slice(text.lastIndexOf(")") + 2).split(" ", 4);
    } catch {
      return [];
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}

function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
