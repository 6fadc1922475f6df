// A job in a real app with only a goal, where whoever answers the relay is the model. CONTRIBUTING.md has the settings.
import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import type { BatchOptions, Request } from "../client/index.js";
import { startRelay } from "../relay/index.js";
import type { Store } from "../store/store.js";
import { faultsIn, TRIALS } from "../test/apps/entering.js";
import { pdfNameOf, secretsOf } from "../test/apps/jobs.js";
import { invoiceRows } from "../test/apps/tryton.js";
import { oversee } from "../test/rows/teacher.js";
import { startRig } from "../test/support/rig.js";
import { progress, table } from "./support/report.js";
import { withStore } from "./support/stored.js";

const settings = z
  .object({
    APP: z.enum(["redmine", "requestTracker", "tryton"]),
    JOB: z.enum(["teach", "by-hand", "single"]).default("teach"),
    ROWS: z.coerce.number().min(2).default(44),
    RELAY: z.string(),
  })
  .parse(process.env);

/** The rows that are left for the tables after the first: two as they are, and two after a button was renamed. */
const LATER_ROWS = 4;

const { app, job, compare } = await TRIALS[settings.APP](settings.ROWS, 0);
const relay = await startRelay(settings.RELAY);
const rig = await startRig({ secrets: secretsOf(app), model: { now: relay.now } });
rig.play(relay.script);
const { routine: _, ...unruled } = { routine: undefined, ...job.task };
const ruled = { ...unruled, approve: { requests: ["writes"] } };
const report: (string | number)[][] = [];

/** The person allows for good whatever they are offered to, and approves the rest. */
async function run(name: string, task, options: BatchOptions) {
  rig.model.requests.length = 0;
  const batch = await rig.deskhand.startBatch(task, job.table, options);
  const decide = ({ kind, text, always }: Request) => {
    progress(`${name}, ${kind}${always ? ", always" : ""}: ${text}`);
    return always ? "always" : "approve";
  };
  const { status, rows, asked } = await oversee(batch, decide, Number.POSITIVE_INFINITY);
  progress(`${name}: ${status.summary}. ${status.reason ?? ""}`);
  const done = rows.filter(({ state }) => state !== "skipped" && state !== "pending");
  for (const { row, state, by, reason, task: id } of done) {
    const { turns, usage } = await rig.deskhand.task(id!).status();
    progress(`Row ${row}: ${state} by ${by}, ${turns} turns, $${usage.usd}. ${reason ?? ""}`);
  }
  const replayed = done.filter(({ by }) => by === "routine").length;
  report.push([name, done.length, replayed, rig.model.requests.length, asked.length, status.usage.usd]);
  return rows;
}

async function teach() {
  await run("First", ruled, { limit: settings.ROWS - LATER_ROWS });
  const written = await (await rig.deskhand.records(ruled)).routine();
  writeFileSync(join(relay.folder, "routine.yaml"), written?.yaml ?? "");
  await run("Next", ruled, { limit: LATER_ROWS / 2 });
  await withStore(rig.services, renameButton);
  return run("Repair", ruled, {});
}

/** To the routine, this is as if the app had renamed the button of its first save. */
async function renameButton(store: Store) {
  const records = store(ruled.name).routines(ruled.name, app.host);
  const learned = (await records.latest())!;
  const { steps } = learned.routine.parts[0]!;
  steps[steps.length - 1] = { save: { role: "button", name: "Store" } };
  await records.keep(learned);
}

try {
  if (settings.JOB === "single") {
    const [{ lines, ...row }] = invoiceRows(1);
    const inputs = { ...row, pdf: pdfNameOf(row), lines: JSON.stringify(lines) };
    const files = [resolve(dirname(job.table), "pdfs", inputs.pdf)];
    const { status } = await rig.run({ ...unruled, table: undefined, inputs, files }, relay.script);
    report.push([`One invoice, ${status.state}`, 1, 0, status.turns, 0, status.usage.usd]);
    progress(JSON.stringify(compare()[0]));
  } else {
    const rows =
      settings.JOB === "by-hand" ? await run("By hand", unruled, { routine: false }) : await teach();
    const { "Numbers that differ from the database": _numbers, ...faults } = faultsIn(rows, compare());
    for (const [fault, found] of Object.entries(faults))
      progress(`${fault}: ${found.length} ${found.join(" ")}`);
  }
  table(`${settings.APP}:`, ["Table", "Rows", "Replayed", "Turns", "Decisions", "Dollars"], report);
} finally {
  await Promise.all([relay.close(), rig.close(), app.close()]);
}
