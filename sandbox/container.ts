import { execFile } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { baseEnvironment, INSIDE } from "../sandbox-image/protocol.js";
import { until } from "../sandbox-image/waiting.js";
import { inheritedEnvironment } from "../settings/inherited.js";
import { packageFile } from "../settings/package.js";
import { executorSocket } from "./desktop.js";
import { fileNameFor, readJson } from "./disk.js";
import { desktopUser, type Folder, isRoot } from "./folder.js";
import { desktopMounts, type Mount } from "./mounts.js";
import { type Command, killProcess, launch, livePid } from "./processes.js";
import { LIMITS, type Provider, probe, QUOTA, SCRATCH } from "./provider.js";
import { isListening } from "./sockets.js";

export type Engine = "docker" | "podman";

/** The image is tagged with the version, so that an upgrade gets the programs that it needs. */
export function imageName(): string {
  return `deskhand-sandbox:${readJson(packageFile("package.json"), z.object({ version: z.string() }))?.version}`;
}

/** Docker would give a container the proxies of ~/.docker/config.json, with their passwords. */
const NO_PROXIES = ["http", "https", "ftp", "all", "no"]
  .flatMap((kind) => [`${kind}_proxy`, `${kind.toUpperCase()}_PROXY`])
  .map((name) => `--env=${name}=`);

/** A mount is a line of CSV, in which a quoted path may hold commas. */
const bind = ({ from, to, writable }: Mount) =>
  `--mount=type=bind,"source=${from.replaceAll('"', '""')}",target=${to}${writable ? "" : ",readonly"}`;

function etcFiles(folder: Folder): Mount[] {
  return readdirSync(folder.etc, { recursive: true, encoding: "utf8" })
    .map((path) => ({ from: join(folder.etc, path), to: join("/etc", path) }))
    .filter(({ from }) => statSync(from).isFile());
}

function run(engine: Engine, flags: string[], command: string[], env: Record<string, string> = {}): Command {
  const { uid, gid } = desktopUser();
  const { "/dev/shm": sharedBytes, ...scratch } = SCRATCH;
  const podman = ["--http-proxy=false", "--read-only-tmpfs=false", ...(isRoot() ? [] : ["--userns=keep-id"])];
  const args = [
    ["--pull=never", "--init", "--stop-timeout=0", "--log-driver=none", "--hostname=desk"],
    ["--network=none", "--read-only", `--user=${uid}:${gid}`, "--cap-drop=ALL"],
    // The engines' default seccomp filters forbid the namespaces with which Chromium sandboxes each page.
    [
      `--security-opt=seccomp=${packageFile("sandbox-image/seccomp.json")}`,
      "--security-opt=no-new-privileges",
    ],
    // SELinux would keep the desktop from its guard's socket.
    "--security-opt=label=disable",
    [
      `--memory=${QUOTA.memoryBytes}`,
      `--memory-swap=${QUOTA.memoryBytes}`,
      `--oom-score-adj=${LIMITS.oomScore}`,
    ],
    [`--pids-limit=${LIMITS.processes}`, `--cpus=${Math.min(LIMITS.cores, availableParallelism())}`],
    `--shm-size=${sharedBytes}`,
    Object.entries(scratch).map(([path, bytes]) => `--tmpfs=${path}:exec,mode=1777,size=${bytes}`),
    Object.entries({ ...baseEnvironment(), ...env }).map(([name, value]) => `--env=${name}=${value}`),
    engine === "podman" ? podman : NO_PROXIES,
    // prlimit is used because any --ulimit would make Podman drop all the limits that its owner has configured.
    [...flags, imageName(), "prlimit", "--core=0", `--fsize=${LIMITS.fileBytes}`, ...command],
  ];
  return [engine, "run", ...args.flat()];
}

/**
 * The provider for Docker and Podman. The recorded pid is that of the engine's client, which stays attached to write
 * the log.
 */
export function container(engine: Engine): Provider {
  const nameOf = (folder: Folder) => `deskhand-${fileNameFor(folder.path)}`;
  const ask = (...args: string[]) => promisify(execFile)(engine, args, { env: inheritedEnvironment() });
  const isRunning = async (folder: Folder) =>
    livePid(folder.desktopProcess) !== undefined || isListening(executorSocket(folder));

  return {
    async start(folder, boot) {
      const mounts = [...etcFiles(folder), ...desktopMounts(folder)];
      const command = run(
        engine,
        [`--name=${nameOf(folder)}`, `--workdir=${INSIDE.work}`, ...mounts.map(bind)],
        ["node", `${INSIDE.app}/executor.mjs`, JSON.stringify(boot)],
      );
      await launch(["sh", "-c", 'read -r recorded && exec "$@"', "sh", ...command], {
        log: folder.desktopLog,
        record: folder.desktopProcess,
        input: "\n",
      });
    },

    isRunning,
    rootOf: () => undefined,

    async stop(folder, graceMs) {
      // Without a pid file nothing was started, and the engine may not even be installed.
      if (!existsSync(folder.desktopProcess)) return;
      if (graceMs > 0 && (await isRunning(folder))) {
        // This fails if the container has already exited, which is fine.
        await ask("kill", "--signal=TERM", nameOf(folder)).catch(() => {});
        await until(graceMs, async () => !(await isRunning(folder)));
      }
      await killProcess(folder.desktopProcess);
      await ask("rm", "--force", nameOf(folder));
    },

    isolate(folder, command, env) {
      const mounts = [...etcFiles(folder), { from: folder.work, to: INSIDE.work }];
      return run(engine, ["--rm", `--workdir=${INSIDE.work}`, ...mounts.map(bind)], command, env);
    },
  };
}

/** Why the engine cannot run the image as a sandbox, or undefined if it can. */
export function probeContainer(engine: Engine): Promise<string | undefined> {
  return probe(run(engine, ["--rm"], ["node", "--version"]));
}
