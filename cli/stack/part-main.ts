import { until } from "../../sandbox-image/waiting.js";
import { readSettings } from "../../settings/read.js";
import { findServices } from "../../settings/services.js";
import type { Settings } from "../../settings/settings.js";
import { messageOf } from "../../task/errors.js";
import { say } from "../terminal.js";
import { START_MS } from "./daemon.js";

/**
 * Runs a part that needs Temporal and the store. It is started together with them, and loads its code while they boot.
 */
export async function runPart(serve: (settings: Settings) => Promise<void>): Promise<never> {
  try {
    const settings = readSettings();
    await until(START_MS, () => findServices(settings) !== undefined);
    await serve(settings);
    return process.exit(0);
  } catch (error) {
    // The command that started us shows the log's last line.
    say(messageOf(error));
    return process.exit(1);
  }
}
