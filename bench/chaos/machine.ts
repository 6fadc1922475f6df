import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../sandbox/disk.js";
import { folderAt } from "../../sandbox/folder.js";
import { livePid, sendSignal } from "../../sandbox/processes.js";
import { processesOf } from "../../test/cli/cli.js";
import { processesIn } from "../../test/support/victims.js";

function sandboxesIn(home: string) {
  const root = join(home, "sandboxes");
  return (existsSync(root) ? readdirSync(root) : []).map((name) => folderAt(join(root, name)));
}

/** Stops every process of a stack and of its desktops where it is, and returns their ids. */
export function freezeStack(home: string): number[] {
  const frozen = new Set<number>();
  const freeze = (pids: number[]) => {
    const fresh = pids.filter((pid) => !frozen.has(pid));
    for (const pid of fresh) sendSignal(pid, "SIGSTOP");
    for (const pid of fresh) frozen.add(pid);
    return fresh.length;
  };
  const desktops = () => sandboxesIn(home).flatMap(({ path }) => processesIn(path).map(({ pid }) => pid));
  // One may have started another meanwhile.
  while (freeze(processesOf(home)) + freeze(desktops()) > 0);
  return [...frozen];
}

/** The name under which each live desktop's guard was told to note its latest save. */
export function latestSaves(home: string) {
  return sandboxesIn(home)
    .filter((folder) => livePid(folder.desktopProcess))
    .map((folder) => ({ folder, mark: String(JSON.parse(readText(folder.mark)!).name) }));
}
