import type { Settings } from "../../settings/settings.js";
import { reachServices } from "../connect.js";
import { serveConsole } from "../serve-console.js";
import { webConsole } from "../stack/console.js";
import { replacePart } from "../stack/stack.js";
import { type Output, print } from "../terminal.js";

export async function showConsole(settings: Settings, options: Output): Promise<void> {
  // This command must not reconfigure the stack, which could take settings away from the worker.
  await reachServices(settings, false);
  if (!settings.temporal) await replacePart(settings.home, webConsole);
  await serveConsole(settings, (link) => print(options, { console: link }, `The console is at ${link}`));
}
