import { readFileSync } from "node:fs";
import { createAsk } from "../../activities/model/ask.js";
import type { Deskhand, Update } from "../../client/client.js";
import { type Demo, GOOD_INVOICES, startDemo } from "../../demo/demo.js";
import { type Invoice, spellDate, spellMoney } from "../../demo/invoice-app/books.js";
import type { Settings } from "../../settings/settings.js";
import type { Request } from "../../task/status.js";
import { commandLine, sayWhereToWatch } from "../hints.js";
import { installDesktop } from "../install/packages.js";
import { withOwnWorker } from "../own-worker.js";
import { indent, type Output, say, table } from "../terminal.js";
import { printBatch } from "../watch/batch.js";
import { watch } from "../watch/watch.js";

const INTRODUCTION = `The model in this demo is scripted: it is not Claude, it needs no key, and its costs are made up.
The rest is real: a sandboxed desktop, Chromium, a sample invoice app with 2FA, and Temporal workflows.
The model teaches a routine on the first invoice, you approve it, and it enters the others without the model.
One invoice has a vendor that the app lacks, so it must fail with nothing saved.`;

export async function demo(given: Settings, options: Output): Promise<number> {
  const settings: Settings = { ...given, catalog: { provider: "anthropic", custom: {} } };
  await installDesktop(settings);
  const example = await startDemo();
  const worker = { ask: createAsk(example.api, "anthropic"), secrets: example.secrets };
  // A worker hands a row to the model only where its settings have a key.
  return withOwnWorker({ ...settings, api: example.api }, worker, (deskhand, signal) =>
    show(settings, deskhand, example, { ...options, signal }),
  ).finally(() => example.close());
}

async function show(
  settings: Settings,
  deskhand: Deskhand,
  example: Demo,
  options: Output & { signal: AbortSignal },
) {
  // The introduction is printed after the installation, whose output would push it off the screen.
  say(INTRODUCTION, "bold");
  say(`\nThe table:\n${indent(readFileSync(example.table, "utf8"))}`);
  const batch = await deskhand.startBatch(example.task, example.table);
  say(`\nBatch ${batch.id}`, "bold");
  sayWhereToWatch(settings, batch.id);
  const unattended = async (request: Request) => {
    say("  There is no terminal to ask on, so the demo approves by itself.");
    await batch.approve(request.id, { by: "the demo" });
  };
  // A batch that pauses itself waits for someone to mend the cause, and nobody can in the demo.
  const stuck = new AbortController();
  const before = (update: Update) => {
    if (update.kind === "status" && update.status.state === "paused" && update.status.reason) stuck.abort();
  };
  const signal = AbortSignal.any([options.signal, stuck.signal]);
  await watch(settings, batch, { signal, unattended, before });
  // The app and the model end with this process, so there is nothing to detach from.
  if (signal.aborted) await batch.cancel();

  const status = await batch.wait();
  say("");
  await printBatch(settings, batch, status, options);
  say(`\nThe app's own records:\n${indent(table(example.app.entered().map(cellsOf)) || "none")}\n`);
  say(`For a task of your own, set ANTHROPIC_API_KEY and run: ${commandLine(settings, "run", "your goal")}`);
  if (!settings.temporal) say(`The local stack is still up. To stop it: ${commandLine(settings, "down")}`);
  // The row with the unknown vendor fails the batch, and is meant to.
  return status.batch?.ended.succeeded === GOOD_INVOICES ? 0 : 1;
}

function cellsOf({ document, number, vendor, date, lines }: Invoice): string[] {
  const items = lines.map(({ description, cents }) => `${description} ${spellMoney(cents)}`);
  return [document, number, vendor.name, spellDate(date), items.join("\n")];
}
