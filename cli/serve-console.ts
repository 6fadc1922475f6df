import { once } from "node:events";
// The library loads its S3 client on first use, which would keep the first person who opens a task waiting.
import "../store/bucket.js";
import { startConsole } from "../console/server.js";
import { consoleSettings, signedLink } from "../settings/console.js";
import { requireServices } from "../settings/services.js";
import type { Settings } from "../settings/settings.js";
import { withDeskhand } from "./connect.js";
import { interruption } from "./interruption.js";

/** Runs the console in this process until it is interrupted. */
export async function serveConsole(settings: Settings, onListening?: (link: string) => void): Promise<void> {
  const services = requireServices(settings);
  const own = consoleSettings(settings);
  await withDeskhand(
    settings,
    async (deskhand) => {
      const running = await startConsole(deskhand, own);
      const interrupted = once(interruption(), "abort");
      onListening?.(signedLink({ ...own, listen: { ...own.listen, port: running.port } }));
      await interrupted;
      await running.close();
    },
    services,
  );
}
