import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { z } from "zod";
import { baseEnvironment, INSIDE } from "../sandbox-image/protocol.js";
import { until } from "../sandbox-image/waiting.js";
import { appMounts, locateApp } from "./app-files.js";
import { readText } from "./disk.js";
import { desktopUser, isRoot } from "./folder.js";
import { desktopMounts, etcMounts, type Mount, systemMounts } from "./mounts.js";
import { type Command, killProcess, launch, livePid, sendSignal } from "./processes.js";
import { LIMITS, type Provider, probe, QUOTA, SCRATCH } from "./provider.js";
import { seccompFilter } from "./seccomp.js";

/** These limits are set inside the user namespace, where the kernel counts processes for this sandbox alone. */
const LIMITED = [
  ["prlimit", "--core=0", `--nproc=${LIMITS.processes}`],
  [`--fsize=${LIMITS.fileBytes}`, `--data=${QUOTA.memoryBytes}`],
  ["choom", "-n", String(LIMITS.oomScore), "--"],
  ["nice", "-n", "5"],
].flat();

/** bwrap passes on any descriptor that the worker itself inherited, which would be a way out of the sandbox. */
const CLOSE_INHERITED = "for fd in /proc/self/fd/*; do fd=${fd##*/}; ((fd > 2)) && exec {fd}>&-; done";

const bind = ({ from, to, writable }: Mount) => [writable ? "--bind" : "--ro-bind", from, to];

interface Plan {
  mounts: Mount[];
  env?: Record<string, string>;
  /** The sandbox outlives the process that starts it, and waits for its input as `launch` requires. */
  outlivesParent: boolean;
  command: string[];
}

function bwrap({ mounts, env, outlivesParent, command }: Plan): Command {
  // As PID 1 the shell reaps orphans. When it exits after the command, the kernel kills all other processes.
  const init = `${CLOSE_INHERITED}; ${outlivesParent ? "read -r && " : ""}"$@"; exit`;
  const sandbox = (sources: Mount[]) =>
    [
      ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--hostname", "desk"],
      outlivesParent ? ["--info-fd", "3"] : ["--die-with-parent"],
      ["--seccomp", "4", "--proc", "/proc", "--dev", "/dev"],
      Object.entries(SCRATCH).flatMap(([path, bytes]) => ["--size", String(bytes), "--tmpfs", path]),
      sources.flatMap(bind),
      ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", INSIDE.work, "--clearenv"],
      Object.entries({ ...baseEnvironment(), ...env }).flatMap(([name, value]) => ["--setenv", name, value]),
      ["--as-pid-1", "--", "bash", "--norc", "-c", init, "init", ...LIMITED, ...command],
    ].flat();
  const all = [...systemMounts(), ...mounts];
  if (!isRoot()) return withFilter(sandbox(all));

  // The desktop's user may be unable to reach a mount's source, such as one under /root. So root first mounts each
  // source under /tmp, in a mount namespace that no other process sees, and only then switches to that user.
  const staged = (index: number) => `/tmp/${index}`;
  const { uid, gid } = desktopUser();
  const staging = [
    ["--dev-bind", "/", "/", "--tmpfs", "/tmp", "--chdir", "/"],
    all.flatMap((mount, index) => ["--bind", mount.from, staged(index)]),
    ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", "bwrap"],
    sandbox(all.map((mount, index) => ({ ...mount, from: staged(index) }))),
  ];
  return withFilter(staging.flat());
}

/** Runs bwrap with the system call filter on descriptor 4. */
function withFilter(args: string[]): Command {
  const escaped = seccompFilter().toString("hex").replace(/../g, "\\x$&");
  return ["/bin/bash", "--norc", "-c", `exec bwrap "$@" 4< <(printf '${escaped}')`, "bash", ...args];
}

/** The pid of the sandbox's process 1. Killing bwrap itself would leave the sandbox running. */
async function readPid(report: Readable): Promise<number | undefined> {
  let json = "";
  // Reading stops at the closing brace. As root the pipe never closes, since the outer bwrap holds it too.
  for await (const line of createInterface(report)) {
    json += line;
    if (line === "}") return z.object({ "child-pid": z.int() }).parse(JSON.parse(json))["child-pid"];
  }
  return undefined;
}

export const bubblewrap: Provider = {
  async start(folder, boot) {
    const apps = (boot.apps ?? []).map(locateApp);
    const command = bwrap({
      // Our own files in /etc are mounted over those of an app.
      mounts: [...appMounts(apps), ...etcMounts(folder.etc), ...desktopMounts(folder)],
      outlivesParent: true,
      command: [process.execPath, `${INSIDE.app}/executor.mjs`, JSON.stringify({ ...boot, apps })],
    });
    await launch(command, { log: folder.desktopLog, record: folder.desktopProcess, input: "\n", readPid });
  },

  isRunning: async (folder) => livePid(folder.desktopProcess) !== undefined,

  rootOf(folder) {
    const init = livePid(folder.desktopProcess);
    return init === undefined ? undefined : `/proc/${init}/root`;
  },

  async stop(folder, graceMs) {
    const init = livePid(folder.desktopProcess);
    const executor = graceMs > 0 && init && readText(`/proc/${init}/task/${init}/children`)?.split(" ")[0];
    if (executor) {
      sendSignal(Number(executor), "SIGTERM");
      await until(graceMs, () => !livePid(folder.desktopProcess));
    }
    await killProcess(folder.desktopProcess);
  },

  isolate: (folder, command, env) =>
    bwrap({
      mounts: [...etcMounts(folder.etc), { from: folder.work, to: INSIDE.work }],
      env,
      outlivesParent: false,
      command,
    }),
};

/** Why bubblewrap cannot run this Node in a sandbox, or undefined if it can. */
export function probeSandbox(): Promise<string | undefined> {
  const mounts = [...etcMounts(), { from: "/usr/share", to: INSIDE.work }];
  return probe(bwrap({ mounts, outlivesParent: false, command: [process.execPath, "--version"] }));
}
