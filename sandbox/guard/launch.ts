import { join, resolve } from "node:path";
import { encode } from "@msgpack/msgpack";
import { until } from "../../sandbox-image/waiting.js";
import { packageFile } from "../../settings/package.js";
import type { Secret } from "../../task/secret.js";
import { readText } from "../disk.js";
import type { Folder } from "../folder.js";
import { killProcess, launch, livePid } from "../processes.js";
import { QUOTA } from "../provider.js";
import type { HostOptions } from "../sandbox.js";
import { dial, isListening } from "../sockets.js";
import { GUARD, GUARD_SOCKET, type GuardConfig } from "./protocol.js";

/** A guard starts in a tenth of a second, but twenty at once on a cold, busy host take far longer. */
const START_MS = 60_000;

/** The arguments of `env` that start Node for a guard. They save memory, since a host may run hundreds of guards. */
const GUARD_NODE = [
  // Otherwise malloc keeps the memory of frames that are long gone.
  `MALLOC_MMAP_THRESHOLD_=${2 ** 20}`,
  // A core dump would put the secrets on disk.
  ["prlimit", "--core=0"],
  [process.execPath, "--max-semi-space-size=1", "--expose-gc"],
].flat();

const socketOf = (folder: Folder) => join(folder.path, GUARD_SOCKET);

export const guardOf = (folder: Folder) => dial(GUARD, socketOf(folder));

export const isGuardUp = (folder: Folder) => isListening(socketOf(folder));

/** Starts a sandbox's guard, after killing any earlier one. The caller must hold the sandbox's lock. */
export async function launchGuard(folder: Folder, options: HostOptions, secrets: Secret[]): Promise<void> {
  const config: GuardConfig = {
    secrets,
    usedCodes: resolve(options.home, "used-codes"),
    ownPorts: options.ownPorts(),
    proxies: options.proxies,
    quota: { ...QUOTA, ...options.quota },
  };
  await killProcess(folder.guardProcess);
  await launch(["env", ...GUARD_NODE, packageFile("dist/bundles/guard.mjs"), folder.path], {
    log: folder.guardLog,
    record: folder.guardProcess,
    input: encode(config, { ignoreUndefined: true }),
  });
}

export async function untilGuardUp(folder: Folder): Promise<void> {
  await until(START_MS, async () => (await isGuardUp(folder)) || !livePid(folder.guardProcess));
  if (await isGuardUp(folder)) return;
  throw new Error(
    `The sandbox's guard did not start. Its last words: ${readText(folder.guardLog)?.slice(-1000)}`,
  );
}
