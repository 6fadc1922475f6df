import { type ChildProcessByStdio, spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { INSIDE } from "../protocol.js";
import { DESKTOP_ENVIRONMENT } from "./environment.js";

const MARK = "DESKHAND_LAUNCH";

/** The end of a program's error output, which is where it says why it failed. */
const LAST_WORDS = 2000;

/** One start of a listed app, with all the processes that come of it. */
export interface Launch {
  app: string;
  /** The file that it was started with. */
  document: string | undefined;
  child: ChildProcessByStdio<Writable, null, Readable>;
  errors: string;
}

/** Starts listed apps, and knows their processes again. Their program cannot tell, since it may be Java or a script. */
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
      launch.errors = (launch.errors + text).slice(-LAST_WORDS);
    });
    // Either means that the program has ended, which whoever waits for its window finds out.
    child.on("error", console.error).stdin.on("error", () => {});
    this.all.push(launch);
    return launch;
  }

  /** A daemon leaves its session, and some programs write over their environment, but hardly any does both. */
  async of(pid: number | undefined): Promise<Launch | undefined> {
    const read = (file: string) => readFile(`/proc/${pid}/${file}`, "latin1").catch(() => "");
    const session = Number((await read("stat")).split(") ").at(-1)?.split(" ")[3]);
    const leader = this.all.findLast(({ child }) => child.pid === session);
    return leader ?? this.all[Number(new RegExp(`(?:^|\0)${MARK}=(\\d+)`).exec(await read("environ"))?.[1])];
  }
}

/** How the program has failed, if it has. One that ends well may have left its work to another process. */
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
