// The memory of a desktop with its browser over a table of tickets for Redmine.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { folderAt } from "../sandbox/folder.js";
import { livePid } from "../sandbox/processes.js";
import { secretsOf, ticketJob } from "../test/apps/jobs.js";
import { startRedmine, ticketRows } from "../test/apps/redmine.js";
import { processesOf } from "../test/support/desktop.js";
import { startRig } from "../test/support/rig.js";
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
  const folder = folderAt(join(root, readdirSync(root)[0]!));
  const of = (program: RegExp) =>
    megabytes(...processesOf(folder).flatMap(({ pid, command }) => (program.test(command) ? pid : [])));
  return [of(/./), of(/chromium/), of(/^\S*node .*executor/), megabytes(livePid(folder.guardProcess)!)];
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
