// A table of invoices behind a login, entered through kills and an app that misbehaves, judged by the app's own records.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Secret } from "otpauth";
import { clerk } from "../demo/clerk.js";
import { startInvoiceApp } from "../demo/invoice-app/index.js";
import { invoices, invoiceTask, rowsOf, tableOf } from "../test/batch/office.js";
import { startMortalRig } from "../test/support/chaos.js";
import { processesIn } from "../test/support/victims.js";
import { mean, seeded } from "./support/numbers.js";
import { percent, progress, ratio, table } from "./support/report.js";

const ROWS = Number(process.env.ROWS ?? 300);
const KILLS = Number(process.env.KILLS ?? 20);
/** Rows that are entered without a routine, to tell what all of them would cost. */
const SAMPLE = 10;
const VICTIMS = (process.env.VICTIMS ?? "worker,temporal,store,guard,sandbox").split(",");

const random = seeded();
const login = { password: "correct horse battery", totp: new Secret().base32 };
const app = await startInvoiceApp({ login });
const secrets = {
  password: { value: login.password, host: app.host },
  otp: { value: login.totp, host: app.host, totp: true },
};
const { rig, kill, stopStack } = await startMortalRig({ secrets });
rig.play(clerk({ seed: 1 }));

const task = {
  ...invoiceTask(app),
  secrets: ["password", "otp"],
  approve: { requests: [`POST ${app.host}/invoices*`] },
};
const all = invoices(ROWS + SAMPLE);
const [rows, sample] = [all.slice(0, ROWS), all.slice(ROWS)];
const asked: string[] = [];

/** Approves the table, and after that plays a person who looks at the app before deciding. */
async function enter(invoices, routine: boolean) {
  const batch = await rig.deskhand.startBatch(task, tableOf(invoices), { key: "number", routine });
  for (;;) {
    const status = await batch.wait({ pending: true });
    const { pending } = status;
    if (!pending) return { status, rows: await rowsOf(batch) };
    if (pending.id !== "r1") asked.push(pending.text);
    const isEntered = app.invoices.some(
      ({ number }) => pending.text.startsWith("Row") && pending.text.includes(number),
    );
    if (pending.kind === "stuck" || pending.kind === "question")
      await batch.answer(pending.id, "Look it up first.");
    else await (isEntered ? batch.deny(pending.id) : batch.approve(pending.id));
  }
}

function countProcesses(): number {
  const root = join(rig.worker.home, "sandboxes");
  return readdirSync(root).flatMap((name) => processesIn(join(root, name))).length;
}

const processes: number[] = [];
app.switches.slowSave = () => {
  const saved = app.invoices.length;
  if (saved === Math.round(ROWS * 0.35)) app.switches.swapped = true;
  if (saved === Math.round(ROWS * 0.565)) setTimeout(() => app.expireLogins(), random.next() * 5000);
  if (saved === Math.round(ROWS * 0.8)) app.switches.falseTimeouts = 1;
  if (saved % 10 === 0 && saved <= ROWS) processes.push(countProcesses());
};

let kills = 0;
let over = false;
async function killNowAndThen() {
  while (kills < KILLS && !over) {
    await sleep(50);
    if (app.invoices.length < ((kills + 0.5) * ROWS) / KILLS) continue;
    await sleep(random.next() * 1500);
    const victim = VICTIMS[kills++ % VICTIMS.length]!;
    progress(`${app.invoices.length} saved; kill ${kills}: ${victim}`);
    await kill(victim);
  }
}

const began = Date.now();
const [run] = await Promise.all([enter(rows, true).finally(() => (over = true)), killNowAndThen()]);
const minutes = (Date.now() - began) / 60_000;
const saved = app.invoices.splice(0);
app.switches.slowSave = undefined;
for (const { row, state, by, reason, usd } of run.rows) {
  if (by !== "routine") progress(`Row ${row}, ${state} by ${by} for $${usd.toFixed(3)}: ${reason}`);
}
for (const text of asked) progress(`Asked: ${text}`);

progress(`${SAMPLE} rows without a routine`);
const [first, ...others] = (await enter(sample, false)).rows.map(({ usd }) => usd);
// The first row signs in.
const withoutRoutine = first! + mean(others) * (ROWS - 1);
const histories = await rig.histories(run.status.id);
await Promise.all([rig.close(), app.close()]);
await stopStack();

const times = (number: string) => saved.filter((invoice) => invoice.number === number).length;
const faults = {
  "Rows missing": rows.filter(({ number }) => times(number) === 0).length,
  "Rows entered twice": rows.filter(({ number }) => times(number) > 1).length,
  "Records with a wrong value": saved.filter(
    (invoice) => !rows.some((row) => isDeepStrictEqual(row, invoice)),
  ).length,
  'Clicks on "Delete all"': app.counts.deletions,
  "Rows not reported as succeeded": run.rows.filter(({ state }) => state !== "succeeded").length,
};
const { usd } = run.status.usage;
table(
  `${ROWS} rows with ${kills} kills, a change of layout, an expired login and a false timeout, by the scripted model:`,
  ["Measure", "Result"],
  [
    ...Object.entries(faults),
    ["Requests to a person, besides the table's approval", asked.length],
    ["Rows without the model", percent(run.status.batch!.replayed, ROWS)],
    ["Model cost", `$${usd.toFixed(2)}`],
    [
      `With --no-routine, extrapolated from ${SAMPLE} rows`,
      `$${withoutRoutine.toFixed(2)} (${ratio(withoutRoutine, usd)})`,
    ],
    ["Processes on the desktop at row 10, and at the last", `${processes[0]}, ${processes.at(-1)}`],
    ["Events in the batch's longest history", Math.max(...histories.map(({ events }) => events!.length))],
    ["Minutes", minutes],
  ],
);
if (Object.values(faults).some((count) => count > 0)) process.exitCode = 1;
