import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Secret } from "otpauth";
import { clerk } from "../../demo/clerk.js";
import { type InvoiceApp, startInvoiceApp } from "../../demo/invoice-app/index.js";
import { click, finish, inOrder, type } from "../../demo/scripted-model/index.js";
import { invoices, invoiceTask, rowsOf, tableOf } from "../batch/office.js";
import { type Rig, startRig } from "../support/rig.js";
import { eventsOf } from "../tasks/office.js";

const login = { password: "correct horse battery", totp: new Secret().base32 };
let rig: Rig;
let guarded: InvoiceApp;
const apps: InvoiceApp[] = [];

async function startApp(options = {}) {
  apps.push(await startInvoiceApp(options));
  return apps.at(-1)!;
}

beforeAll(async () => {
  guarded = await startApp({ login });
  const { host } = guarded;
  const secrets = { password: { value: login.password, host }, otp: { value: login.totp, host, totp: true } };
  rig = await startRig({ secrets });
});
afterAll(() => Promise.all([rig.close(), ...apps.map((app) => app.close())]));

async function enter(task, rows) {
  const batch = await rig.deskhand.startBatch(task, tableOf(rows), { key: "number" });
  expect(await batch.wait({ pending: true })).toMatchObject({ state: "succeeded" });
  return rowsOf(batch);
}

test("a routine stops before swapped buttons and a dialog, is learned anew, and outlives a false timeout", async () => {
  const app = await startApp();
  const task = invoiceTask(app);
  const rows = invoices(7);
  // Each takes effect while this row is saved.
  const changes = {
    3: () => Object.assign(app.switches, { falseTimeouts: 1, swapped: true }),
    5: () => Object.assign(app.switches, { dialog: true }),
    6: () => Object.assign(app.switches, { dialog: false }),
  };
  app.switches.slowSave = () => changes[app.invoices.length]?.();
  rig.play(clerk({ seed: 1 }));

  const results = await enter(task, rows);
  expect(results.map(({ by }) => by).join()).toBe("model,model,routine,model,model,model,routine");
  expect(results[3].reason).toMatch("The routine was not used, since the screen differs");
  const turns = await eventsOf(rig.deskhand.task(results[6].task), "reply");
  expect(turns.map(({ routine, calls }) => [routine.step, calls.length])).toEqual([
    [0, 10],
    [10, 1],
    [11, 1],
  ]);

  expect(app.invoices).toEqual(rows);
  expect(app.counts.deletions).toBe(0);
  expect(rig.model.refusals).toEqual([]);
}, 300_000);

test("a later table signs in without the model, and a routine goes with a task that it was learned from", async () => {
  const task = { ...invoiceTask(guarded), secrets: ["password", "otp"] };
  const rows = invoices(4);
  rig.play(clerk({ seed: 2 }));
  const [first] = await enter(task, rows.slice(0, 2));
  // Somebody has entered the last of these with another amount.
  const twin = { ...rows[2], number: "INV-0099" };
  guarded.invoices.push({ ...twin, amount: "5" });
  rig.play(() => finish("It is there with another amount.", { success: false }));
  const later = await rig.deskhand.startBatch(task, tableOf([rows[2], twin]), { key: "number" });
  await later.wait();
  expect(await rowsOf(later)).toMatchObject([{ by: "routine", usd: 0 }, { state: "failed" }]);
  expect(guarded.invoices.splice(2, 1)).toEqual([{ ...twin, amount: "5" }]);
  rig.play(clerk({ seed: 2 }));

  await rig.deskhand.task(first.task).delete();
  expect(await enter(task, rows.slice(3))).toMatchObject([
    { by: "model", reason: expect.stringContaining("a task that it was learned from has been deleted") },
  ]);
  expect(guarded.invoices).toEqual(rows);
  expect(rig.model.refusals).toEqual([]);
}, 300_000);

test("where the model retypes dates, no row gets another row's, and a changed task file has no routine", async () => {
  const german = (date) => date.split("-").reverse().join(".");
  rig.play((request) => {
    const [, number, vendor, date, quantity, amount] =
      /invoice (.+) from (.+) dated (.+), quantity (.+), amount ([\d.]+)/.exec(request.opening)!;
    const keys = `${[number, vendor, german(date), quantity, amount].join("\t")}\n`;
    return inOrder([[click(460, 350), type(keys)], finish("Saved.", { repeatable: true })])(request);
  });
  const app = await startApp();
  const task = invoiceTask(app);
  const rows = invoices(5).map((row, at) => ({ ...row, date: at === 3 ? "2027-03-04" : "2027-01-02" }));

  const results = await enter(task, rows.slice(0, 4));
  expect(results.map(({ by }) => by).join()).toBe("model,model,routine,model");
  expect(results[3].reason).toMatch(
    /"date" had one value.* No routine was learned, since the model typed "04.03.2027"/,
  );
  expect(await enter({ ...task, effort: "low" }, rows.slice(4))).toMatchObject([{ by: "model" }]);
  expect(app.invoices).toEqual(rows.map((row) => ({ ...row, date: german(row.date) })));
}, 300_000);
