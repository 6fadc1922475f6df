// How long a routine takes over a row, beside a bare Playwright script with the same steps and look-ups.
import { deepStrictEqual } from "node:assert";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { invoiceJob, pdfNameOf, secretsOf, ticketJob } from "../test/apps/jobs.js";
import { startRedmine, ticketRows } from "../test/apps/redmine.js";
import { invoiceRows, startTryton } from "../test/apps/tryton.js";
import { invoices, routineTask, rowsOf, tableOf } from "../test/batch/office.js";
import { launchChromium } from "../test/console/console.js";
import { startRig } from "../test/support/rig.js";
import { startInvoiceApp } from "../test/support/simple-app/index.js";
import * as bareInvoices from "./support/bare-invoices.js";
import * as bareRedmine from "./support/bare-redmine.js";
import * as bareTryton from "./support/bare-tryton.js";
import { mean, median, timed } from "./support/numbers.js";
import { progress, ratio, table } from "./support/report.js";

/** Each side gets a fresh copy of the app and the same rows. `bare` enters the row of an index. */
const APPS = {
  "The sample app, which answers at once": {
    target: "3x",
    rows: 40,
    async start(count: number) {
      const [app, rows] = [await startInvoiceApp(), invoices(count)];
      const bare = (page: Page, at: number) => bareInvoices.enterRow(page, app, rows[at]!);
      return {
        app,
        secrets: {},
        task: routineTask(app),
        table: tableOf(rows),
        bare,
        saved: () => app.invoices,
      };
    },
  },
  Redmine: {
    target: "1.3x",
    rows: 30,
    async start(count: number) {
      const [app, rows] = [await startRedmine(), ticketRows(count)];
      async function bare(page: Page, at: number) {
        if (at === 0) await bareRedmine.signIn(page, app);
        await bareRedmine.enterRow(page, app, rows[at]!);
      }
      return { app, secrets: secretsOf(app), ...ticketJob(app, rows), bare, saved: app.tickets };
    },
  },
  Tryton: {
    target: "1.3x",
    rows: 4,
    async start(count: number) {
      const [app, rows] = [await startTryton(), invoiceRows(count)];
      const job = invoiceJob(app, rows);
      async function bare(page: Page, at: number) {
        if (at === 0) await bareTryton.signIn(page, app);
        await bareTryton.enterRow(page, app, {
          ...rows[at]!,
          pdf: join(dirname(job.table), "pdfs", pdfNameOf(rows[at]!)),
        });
      }
      return { app, secrets: secretsOf(app), ...job, bare, saved: app.invoices };
    },
  },
};

async function byScript({ start, rows }) {
  const [{ app, bare, saved }, browser] = await Promise.all([start(rows), launchChromium()]);
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 713 } });
    const times: number[] = [];
    for (let at = 0; at < rows; at++) times.push(await timed(() => bare(page, at)));
    return { times: times.slice(1), saved: saved() };
  } finally {
    await Promise.all([browser.close(), app.close()]);
  }
}

/** A row's time is from the end of the row before to its own, so it includes all that lies between. */
async function byRoutine({ start, rows }) {
  const { app, secrets, task, table, saved } = await start(rows);
  const rig = await startRig({ secrets });
  try {
    const batch = await rig.deskhand.startBatch(task, table);
    await rig.temporal.workflow.getHandle(batch.id).result();
    const ends: number[] = [];
    for (const { task } of await rowsOf(batch))
      ends.push(Date.parse((await rig.deskhand.task(task).log()).at(-1)!.at));
    return { times: ends.slice(1).map((end, at) => end - ends[at]!), saved: saved() };
  } finally {
    await Promise.all([rig.close(), app.close()]);
  }
}

const results: (string | number)[][] = [];
for (const [name, app] of Object.entries(APPS).filter(([name]) => name.includes(process.env.APP ?? ""))) {
  progress(name);
  const [script, routine] = [await byScript(app), await byRoutine(app)];
  deepStrictEqual(routine.saved, script.saved);
  // Tryton's few rows differ in their number of lines, so their median would be that of one row.
  const [bare, ours] = [script.times, routine.times].map(app.rows < 10 ? mean : median);
  results.push([name, app.rows - 1, bare, ours, ratio(ours, bare), app.target]);
}
table(
  "Milliseconds for a row, after the first:",
  ["App", "Rows", "Bare Playwright", "Deskhand", "Ratio", "Target"],
  results,
);
