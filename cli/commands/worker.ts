import { hasModelKey } from "../../settings/read.js";
import type { Settings } from "../../settings/settings.js";
import { partEnvironment, readStack } from "../../settings/stack.js";
import { reachServices } from "../connect.js";
import { installDesktop } from "../install/packages.js";
import { serve } from "../serve.js";
import { WITHOUT_WORKER } from "../stack/parts.js";
import { replacePart } from "../stack/stack.js";
import { requireSameKey, worker } from "../stack/worker.js";
import { say } from "../terminal.js";

export async function work(settings: Settings): Promise<void> {
  if (!hasModelKey(settings.env))
    say(
      "ANTHROPIC_API_KEY is not set, so this worker can only run routines. A row that needs the model fails, and a single task waits.",
      "yellow",
    );
  await installDesktop(settings);
  await reachServices(settings, true, WITHOUT_WORKER);
  if (!settings.temporal) {
    const running = partEnvironment(readStack(settings.home), worker.name);
    if (running) requireSameKey(running, settings.env);
    await replacePart(settings.home, worker);
  }
  await serve(settings);
}
