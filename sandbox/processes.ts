import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { Readable } from "node:stream";
import { z } from "zod";
import { until } from "../sandbox-image/waiting.js";
import { inheritedEnvironment } from "../settings/inherited.js";
import { identify } from "../settings/processes.js";
import { hasCode, readJson, writeUnsyncedJson } from "./disk.js";

/** A program and its arguments. */
export type Command = [string, ...string[]];

/** Pids are reused, especially after a reboot. Together with its start time, a pid identifies one process. */
const Recorded = z.object({ pid: z.int().positive(), birth: z.string().optional() });

/** The pid in a pid file, if that same process is still running. */
export function livePid(file: string): number | undefined {
  const recorded = readJson(file, Recorded);
  return recorded?.birth && recorded.birth === identify(recorded.pid)?.birth ? recorded.pid : undefined;
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}

/** Only a process that is stuck in the kernel, as on a dead disk, survives SIGKILL for this long. */
const DEATH_MS = 30_000;

export async function killProcess(file: string): Promise<void> {
  const pid = livePid(file);
  if (pid === undefined) return;
  sendSignal(pid, "SIGKILL");
  if (!(await until(DEATH_MS, () => !livePid(file)))) throw new Error(`Process ${pid} does not end.`);
}

interface Launch {
  /** The file that receives the program's output. */
  log: string;
  /** The file in which the program's pid is recorded. */
  record: string;
  /**
   * Sent once the pid is recorded. The program must do nothing before that, so that a killed parent leaves no orphan.
   */
  input: string | Uint8Array;
  /** For a program that starts the process to record, and reports that process's pid on descriptor 3. */
  readPid?: (report: Readable) => Promise<number | undefined>;
}

/** Starts a program that outlives this process. If it fails, its log says why. */
export async function launch(
  [program, ...args]: Command,
  { log, record, input, readPid }: Launch,
): Promise<void> {
  const output = openSync(log, "a");
  const child = spawn(program, args, {
    cwd: "/",
    env: inheritedEnvironment(),
    detached: true,
    stdio: ["pipe", output, output, readPid ? "pipe" : "ignore"],
  });
  closeSync(output);
  child.unref();
  await once(child, "spawn");
  const [stdin, , , report] = child.stdio;
  stdin?.on("error", () => {});
  try {
    const pid = report instanceof Readable ? await readPid?.(report) : child.pid;
    if (pid === undefined) return;
    writeUnsyncedJson(record, { pid, birth: identify(pid)?.birth });
    stdin?.write(input);
  } finally {
    stdin?.end();
    report?.destroy();
  }
}
