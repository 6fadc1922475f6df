import { sendSignal } from "../../sandbox/processes.js";
import { until } from "../../sandbox-image/waiting.js";
import { isAlive } from "../../settings/processes.js";
import type { Settings } from "../../settings/settings.js";
import { DRAIN_SIGNAL, liveWorkers } from "../../settings/workers.js";
import { type Output, print, say } from "../terminal.js";

export async function drain({ home }: Settings, options: Output): Promise<void> {
  const workers = liveWorkers(home);
  if (workers.length === 0) throw new Error(`No worker runs in ${home}. Is DESKHAND_HOME the worker's?`);
  for (const { pid } of workers) sendSignal(pid, DRAIN_SIGNAL);
  say("The worker takes no new desktop, and exits when its last one is closed. Ctrl-C only stops this wait.");
  await until(Number.POSITIVE_INFINITY, () => !workers.some(isAlive));
  print(options, { drained: true }, "The worker has exited.");
}
