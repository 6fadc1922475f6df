import { createAsk } from "../../activities/model/ask.js";
import type { Deskhand } from "../../client/client.js";
import { type Demo, startDemo } from "../../demo/demo.js";
import type { Settings } from "../../settings/settings.js";
import type { Request } from "../../task/status.js";
import { commandLine, sayWhereToWatch } from "../hints.js";
import { installDesktop } from "../install/packages.js";
import { withOwnWorker } from "../own-worker.js";
import { indent, type Output, say } from "../terminal.js";
import { report } from "../watch/attend.js";
import { watch } from "../watch/watch.js";

const INTRODUCTION = `The model in this demo is scripted: it is not Claude, it needs no key, and its costs are made up.
The rest is real: a sandboxed desktop, Chromium, a sample invoice app with 2FA, and a Temporal workflow.`;

export async function demo(given: Settings, options: Output): Promise<number> {
  const settings: Settings = { ...given, catalog: { provider: "anthropic", custom: {} } };
  await installDesktop(settings);
  const example = await startDemo();
  const worker = { ask: createAsk(example.api, "anthropic"), secrets: example.secrets };
  return withOwnWorker(settings, worker, (deskhand, signal) =>
    show(settings, deskhand, example, { ...options, signal }),
  ).finally(() => example.close());
}

async function show(
  settings: Settings,
  deskhand: Deskhand,
  example: Demo,
  options: Output & { signal: AbortSignal },
) {
  // Only now, since what apt prints would push it off the screen.
  say(INTRODUCTION, "bold");
  const task = await deskhand.start(example.task);
  say(`\nTask ${task.id}`, "bold");
  sayWhereToWatch(settings, task.id);
  const unattended = async (request: Request) => {
    say("  There is no terminal to ask on, so the demo approves by itself.");
    await task.approve(request.id, { by: "the demo" });
  };
  await watch(settings, task, { signal: options.signal, unattended });
  // The app and the model end with this process, so there is nothing to detach from.
  if (options.signal.aborted) await task.cancel();

  const status = await report(settings, task, await task.wait(), options);
  const records = example.app.invoices.map((invoice) => JSON.stringify(invoice)).join("\n");
  say(`\nThe app's own records:\n${indent(records || "none")}`);
  say(`For a task of your own, set ANTHROPIC_API_KEY and run: ${commandLine(settings, "run", "your goal")}`);
  if (!settings.temporal) say(`The local stack is still up. To stop it: ${commandLine(settings, "down")}`);
  return status;
}
