import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive, type ProcessId } from "./processes.js";

/** The signal that makes a worker drain. Node reserves SIGUSR1 for its debugger. */
export const DRAIN_SIGNAL = "SIGUSR2";

const folderOf = (home: string) => join(home, "workers");
const nameOf = ({ pid, birth }: ProcessId) => `${pid}@${encodeURIComponent(birth)}`;

/** Notes this process as a worker of the state folder, so that `deskhand drain` finds it. */
export function registerWorker(home: string): void {
  const self = identify(process.pid);
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 });
  for (const gone of registeredWorkers(home).filter((id) => !isAlive(id))) {
    rmSync(join(folderOf(home), nameOf(gone)), { force: true });
  }
  if (self) writeFileSync(join(folderOf(home), nameOf(self)), "");
}

export function liveWorkers(home: string): ProcessId[] {
  return registeredWorkers(home).filter(isAlive);
}

function registeredWorkers(home: string): ProcessId[] {
  const names = existsSync(folderOf(home)) ? readdirSync(folderOf(home)) : [];
  return names
    .map((name) => name.split("@"))
    .map(([pid, birth = ""]) => ({ pid: Number(pid), birth: decodeURIComponent(birth) }));
}
