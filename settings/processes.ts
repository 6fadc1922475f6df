import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { z } from "zod";
import type { Environment } from "./settings.js";

/**
 * Pids are reused, especially after a reboot. Together with `birth`, its boot and start time, a pid identifies one
 * process.
 */
export const ProcessId = z.object({ pid: z.int(), birth: z.string() });
export type ProcessId = z.infer<typeof ProcessId>;

/** An id that changes each time the machine starts. */
export function bootId(): string {
  return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
}

/** Undefined once the process has ended. */
export function identify(pid: number): ProcessId | undefined {
  return unlessGone(() => {
    // See proc_pid_stat(5). The second field is a name in brackets, which may itself hold anything.
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, threads, started] = [fields[0], fields[17], fields[19]];
    // A zombie counts as ended only if it has no other threads, since those would still hold the process's ports and
    // files.
    if (state === "Z" && Number(threads) <= 1) return undefined;
    return { pid, birth: `${bootId()}/${started}` };
  });
}

export function isAlive({ pid, birth }: ProcessId): boolean {
  return identify(pid)?.birth === birth;
}

/** The variables that a process was started with. */
export function environmentOf({ pid }: ProcessId): Environment {
  const lines = unlessGone(() => readFileSync(`/proc/${pid}/environ`, "utf8").split("\0")) ?? [];
  return Object.fromEntries(lines.filter(Boolean).map((line) => line.split(/=(.*)/s, 2)));
}

/** The TCP ports on which a process listens. */
export function listeningPorts({ pid }: ProcessId): number[] {
  const descriptors = unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  const held = new Set(descriptors.map((fd) => unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`))));
  const LISTEN = "0A";
  return ["tcp", "tcp6"]
    .flatMap((table) => unlessGone(() => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n")) ?? [])
    .map((row) => row.trim().split(/\s+/))
    .filter((columns) => columns[3] === LISTEN && held.has(`socket:[${columns[9]}]`))
    .map(([, local = ""]) => Number.parseInt(local.slice(-4), 16));
}

/** Returns undefined if the process has ended, which can happen between any two reads of its files in /proc. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const code = z.object({ code: z.string() }).safeParse(error).data?.code ?? "";
    if (["ENOENT", "ESRCH", "EACCES"].includes(code)) return undefined;
    throw error;
  }
}
