import { lstatSync } from "node:fs";
import { join } from "node:path";
import { until } from "../sandbox-image/waiting.js";
import { readText } from "./disk.js";
import type { Folder } from "./folder.js";
import type { Provider } from "./provider.js";
import { isListening } from "./sockets.js";

/** A boot takes under a second, but twenty at once on a cold, busy host take far longer. */
const BOOT_MS = 90_000;

export const executorSocket = (folder: Folder) => join(folder.run, "executor.sock");

/** Waits for a started desktop to be ready, or says why it never will be. */
export async function untilBooted(provider: Provider, folder: Folder): Promise<void> {
  const isUp = () => isListening(executorSocket(folder));
  await until(BOOT_MS, async () => (await isUp()) || !(await provider.isRunning(folder)));
  if (await isUp()) return;
  const log = readText(folder.desktopLog)?.trim().slice(-1000);
  throw new Error(`\`deskhand doctor\` may say why. Its last words: ${log}`);
}

/** Whether the desktop is dead, and a file has changed after the time that `executor/finished-writes.ts` last recorded. */
export async function diedWhileWriting(folder: Folder, changedAt: number): Promise<boolean> {
  const socket = executorSocket(folder);
  if (await isListening(socket)) return false;
  return changedAt > (lstatSync(socket, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}
