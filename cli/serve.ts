import { once } from "node:events";
import { requireServices, workerSettings } from "../settings/services.js";
import type { Settings } from "../settings/settings.js";
import { DRAIN_SIGNAL, registerWorker } from "../settings/workers.js";
import { createLogger } from "../workers/logging.js";
import { startWorker } from "../workers/worker.js";
import { interruption } from "./interruption.js";
import { enforceRetention } from "./retention.js";

/** Runs a worker in this process until it is interrupted or drained. Its log goes to standard error. */
export async function serve(settings: Settings, onPolling?: () => void): Promise<void> {
  const services = requireServices(settings);
  const log = createLogger(settings.logLevel);
  // Without a listener, this signal would end the process. So the listener is added first, and never removed.
  const drained = new Promise((resolve) => process.on(DRAIN_SIGNAL, resolve));
  registerWorker(settings.home);
  const worker = await startWorker(workerSettings(settings, services), log);
  const interrupted = once(interruption(), "abort");
  onPolling?.();
  const stopping = new AbortController();
  const retention = enforceRetention(settings, services, log, stopping.signal);
  await Promise.race([worker.done, interrupted, drained.then(() => worker.drain())]).finally(() =>
    stopping.abort(),
  );
  await Promise.all([worker.stop(), retention]);
}
