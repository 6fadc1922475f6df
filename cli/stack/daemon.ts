import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { sendSignal } from "../../sandbox/processes.js";
import { until } from "../../sandbox-image/waiting.js";
import { packageFile } from "../../settings/package.js";
import { identify, isAlive, type ProcessId } from "../../settings/processes.js";
import type { Environment } from "../../settings/settings.js";
import type { Started } from "../../settings/stack.js";

/** A part starts in about a second; this is for a machine under heavy load. */
export const START_MS = 90_000;
const MAX_LOG_BYTES = 20_000_000;
/** Every part survives SIGKILL, so this only covers the ten seconds that a worker gives its activities. */
const GRACE_MS = 15_000;

export interface Launch {
  command: string[];
  env: Environment;
  cwd?: string;
}

/**
 * Runs the arguments after the first two. If that command fails, the shell execs the first two, which restart the part.
 * Until then, the watchdog costs only a shell.
 */
const WATCHDOG = 'node=$1 script=$2; shift 2; setsid "$@" || exec "$node" "$script"';
/** Writes its pid, waits for a line, and then execs its arguments. */
const GATE = 'echo $$ >&3 && read -r _ && exec "$@" </dev/null 3>&-';

/**
 * Starts a process that outlives this one, under a watchdog. The process waits until `record` has stored its id, and
 * exits if we die before that. So a later command can find every part that runs.
 */
export async function startDaemon(
  { command, env, cwd = "/" }: Launch,
  log: string,
  record: (id: ProcessId, watchdog: ProcessId) => void,
): Promise<void> {
  const output = openLog(log);
  const revival = [process.execPath, packageFile("dist/cli/stack/revive-main.js")];
  const child = spawn(
    "/bin/sh",
    ["-c", WATCHDOG, "sh", ...revival, "/bin/sh", "-c", GATE, "sh", ...command],
    {
      cwd,
      env,
      detached: true,
      stdio: ["pipe", output, output, "pipe"],
    },
  );
  closeSync(output);
  child.unref();
  const [gate, , , report] = child.stdio;
  const [id, watchdog] = [await firstChunk(report), child.pid].map((pid) => identify(Number(pid)));
  if (!id || !watchdog) throw new Error(`${command[0]} could not be started (see ${log})`);
  record(id, watchdog);
  gate?.end("\n");
}

/** Runs a script of ours. By default V8's young generation and malloc's arenas hold 75 MB more in a worker. */
export function nodeLaunch(script: string, env: Environment, args: string[] = []): Launch {
  return {
    command: [process.execPath, "--max-semi-space-size=2", packageFile(script), ...args],
    env: { MALLOC_ARENA_MAX: "2", ...env },
  };
}

/** Identifies the build, so that a part is restarted when its code has changed. */
export function buildStamp(): string {
  return readFileSync(packageFile("dist/build-stamp"), "utf8");
}

/** Ends a part if it lives, and then its watchdog, unless that is this very process. */
export async function stopDaemon({ watchdog, ...id }: Started): Promise<void> {
  await end(id);
  if (watchdog && watchdog.pid !== process.pid) await end(watchdog);
}

async function end(id: ProcessId): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (isAlive(id)) sendSignal(id.pid, signal);
    if (await until(GRACE_MS, () => !isAlive(id))) return;
  }
  throw new Error(`Process ${id.pid} does not end, even on SIGKILL.`);
}

/** It closes the stream, which would otherwise keep this process running for as long as the watchdog does. */
async function firstChunk(stream: unknown): Promise<string | undefined> {
  if (stream instanceof Readable) for await (const chunk of stream) return String(chunk);
  return undefined;
}

function openLog(file: string): number {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.old`);
  return openSync(file, "a", 0o600);
}
