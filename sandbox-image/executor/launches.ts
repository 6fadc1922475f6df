import { type ChildProcessByStdio, spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { INSIDE } from "../protocol.js";
import { DESKTOP_ENVIRONMENT } from "./environment.js";

/** The environment variable that numbers a launch, and that its child processes inherit. */
const MARK = "DESKHAND_LAUNCH";

/** The end of a program's error output, which is where it says why it failed. */
const MAX_ERROR_CHARS = 2000;

/** One start of a listed app, with all the processes that come of it. */
export interface Launch {
  app: string;
  /** The file that it was started with. */
  document: string | undefined;
  child: ChildProcessByStdio<Writable, null, Readable>;
  errors: string;
}

/** Starts listed apps, and recognises their processes. An executable such as Java's does not identify an app. */
export class Launches {
  private readonly all: Launch[] = [];

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  start(app: string, command: string[], more: { document?: string | undefined; env?: object } = {}): Launch {
    const child = spawn("confined", command, {
      cwd: INSIDE.work,
      env: { ...DESKTOP_ENVIRONMENT, ...more.env, [MARK]: String(this.all.length) },
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
    });
    const launch = { app, document: more.document, child, errors: "" };
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      launch.errors = (launch.errors + text).slice(-MAX_ERROR_CHARS);
    });
    // Either error means that the program has ended. The code that waits for its window reports that.
    child.on("error", console.error).stdin.on("error", () => {});
    this.all.push(launch);
    return launch;
  }

  /** Finds a process's launch by its session or else its environment. A program may change one, but hardly ever both. */
  async of(pid: number | undefined): Promise<Launch | undefined> {
    const read = (file: string) => readFile(`/proc/${pid}/${file}`, "latin1").catch(() => "");
    const session = Number((await read("stat")).split(") ").at(-1)?.split(" ")[3]);
    const leader = this.all.findLast(({ child }) => child.pid === session);
    return leader ?? this.all[Number(new RegExp(`(?:^|\0)${MARK}=(\\d+)`).exec(await read("environ"))?.[1])];
  }
}

/** How the program has failed, if it has. One that exits with 0 may have left its work to another process. */
export function failureOf({ child: { exitCode, signalCode } }: Launch): string | undefined {
  return signalCode ?? (exitCode ? `status ${exitCode}` : undefined);
}

export function kill({ child }: Launch): void {
  try {
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  } catch {
    // All of its processes have ended already.
  }
}
