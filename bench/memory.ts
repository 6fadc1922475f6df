// The memory of a desktop with its browser over a table of tickets for Redmine.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { secretsOf, ticketJob } from "../test/apps/jobs.js";
import { startRedmine, ticketRows } from "../test/apps/redmine.js";
import { startRig } from "../test/support/rig.js";
import { processesIn } from "../test/support/victims.js";
import { median } from "./support/numbers.js";
import { megabytes } from "./support/processes.js";
import { table } from "./support/report.js";

const ROWS = Number(process.env.ROWS ?? 300);
/** Memory rises and falls with each collection, so a figure is the median of the rows up to its own. */
const WINDOW = 10;

const app = await startRedmine();
const rig = await startRig({ secrets: secretsOf(app) });

function sample() {
  const root = join(rig.worker.home, "sandboxes");
  const processes = readdirSync(root).flatMap((name) => processesIn(join(root, name)));
  const of = (test: (process: (typeof processes)[number]) => boolean) =>
    megabytes(...processes.filter(test).map(({ pid }) => pid));
  return [
    of(({ inside }) => inside),
    of(({ inside, command }) => inside && command.includes("chromium")),
    of(({ inside, command }) => inside && /^\S*node .*executor/.test(command)),
    of(({ inside, command }) => !inside && command.includes("guard.mjs")),
  ];
}

try {
  // One more, so that the desktop is still open at the last sample.
  const { task, table: file } = ticketJob(app, ticketRows(ROWS + 1));
  const batch = await rig.deskhand.startBatch(task, file);
  const samples: number[][] = [];
  while (samples.length < ROWS) {
    await sleep(400);
    if (app.tickets().length > samples.length) samples.push(sample());
  }
  await batch.wait();
  const rows = [WINDOW, ...[1 / 6, 1 / 3, 2 / 3, 1].map((share) => Math.round(share * ROWS))].map((row) => [
    row,
    ...samples[0]!.map((_, part) =>
      median(samples.slice(Math.max(row - WINDOW, 0), row).map((parts) => parts[part]!)),
    ),
  ]);
  table(
    "Memory in MB (the target for a desktop is under 600, and flat):",
    ["Row", "Desktop", "Of that, Chromium", "Executor", "Its guard"],
    rows,
  );
} finally {
  await Promise.all([rig.close(), app.close()]);
}
