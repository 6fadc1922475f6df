import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Ask } from "../activities/model/ask.js";
import type { Deskhand } from "../client/client.js";
import { workerSettings } from "../settings/services.js";
import type { Settings } from "../settings/settings.js";
import { createLogger } from "../workers/logging.js";
import { startWorker } from "../workers/worker.js";
import { reachServices, withDeskhand } from "./connect.js";
import { interruption } from "./interruption.js";
import { demoFolder, removeDemo } from "./stack/desktops.js";
import { WITHOUT_WORKER } from "./stack/parts.js";

/**
 * Calls `use` with a client whose tasks run on a worker in this process. That worker has its own queue and home, so it
 * never touches real tasks. `secrets` is the content of its secrets file.
 */
export async function withOwnWorker<T>(
  settings: Settings,
  { ask, secrets = {} }: { ask: Ask; secrets?: object },
  use: (deskhand: Deskhand, interrupted: AbortSignal) => Promise<T>,
): Promise<T> {
  const shared = await reachServices(settings, true, WITHOUT_WORKER);
  const interrupted = interruption();
  mkdirSync(demoFolder(settings.home), { recursive: true, mode: 0o700 });
  const home = mkdtempSync(join(demoFolder(settings.home), "demo-"));
  const services = { ...shared, queue: basename(home) };
  try {
    const secretsFile = join(home, "secrets.json");
    writeFileSync(secretsFile, JSON.stringify(secrets), { mode: 0o600 });
    const own = { ...workerSettings(settings, services), home, secretsFile, metrics: undefined };
    const worker = await startWorker(own, createLogger("error"), ask);
    return await withDeskhand(settings, (deskhand) => use(deskhand, interrupted), services).finally(() =>
      worker.stop(),
    );
  } finally {
    await removeDemo(home);
  }
}
