import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Secret } from "otpauth";
import { oversee } from "../rows/teacher.js";
import { clerk } from "../support/clerk.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { type InvoiceApp, startInvoiceApp } from "../support/simple-app/index.js";
import { killPart } from "../support/victims.js";
import { invoiceRoutine, invoices, invoiceTask, tableOf } from "./office.js";
import { expectTidy } from "./tidy.js";

// Each login needs a new code, so they come quickly.
const login = { password: "correct horse battery", totp: new Secret().base32, period: 2 };
const seed = `otpauth://totp/clerk?secret=${login.totp}&period=${login.period}`;
let rig: Rig;
let app: InvoiceApp;

beforeAll(async () => {
  app = await startInvoiceApp({ login });
  const { host } = app;
  rig = await startRig({
    secrets: { password: { value: login.password, host }, otp: { value: seed, host, totp: true } },
  });
});
afterAll(() => Promise.all([rig.close(), app.close()]));

const guardedTask = () => ({
  ...invoiceTask(app),
  secrets: ["password", "otp"],
  approve: { requests: [`POST ${app.host}/invoices*`] },
});

test("an approved table is entered once, and needs the model for neither kills, an expired login nor a false timeout", async () => {
  rig.play(clerk({ seed: 1 }));
  const rows = invoices(7);
  // The checks stand in for the look-up.
  const { signIn, parts } = invoiceRoutine({ signsIn: true });
  const task = {
    ...guardedTask(),
    routine: { signIn, parts: parts.map(({ name, steps }) => ({ name, steps })) },
  };
  const desktops = new Set();
  app.switches.slowSave = async ({ number }) => {
    for (const { name } of await rig.worker.host.list()) desktops.add(name);
    if (number === "INV-0003") await rig.worker.kill().then(() => rig.worker.start());
    if (number === "INV-0004") app.switches.lateSaves = 1;
    if (number === "INV-0005") app.switches.falseTimeouts = 1;
    if (number === "INV-0006") await landLate(app.invoices.pop());
  };
  /** The desktop dies, and the save lands only after the next one has signed in and found it missing. */
  async function landLate(invoice) {
    killPart(rig.worker.home, "sandbox");
    const row = rig.deskhand.task((await batch.status()).batch.active[0].task);
    await eventually(async () => {
      expect(app.counts.logins).toBe(3);
      const events = (await row.log()).map(({ event }) => event);
      const afterLoss = events.slice(events.findIndex(({ kind }) => kind === "lost"));
      expect(afterLoss.findLast(({ kind }) => kind === "checks").checks[0].detail).toMatch("404");
    }, 200_000);
    app.invoices.push(invoice);
  }

  const batch = await rig.deskhand.startBatch(task, tableOf(rows), { key: "number" });
  const { pending } = await batch.wait({ pending: true });
  expect(pending).toMatchObject({
    id: "r1",
    kind: "approval",
    text: expect.stringContaining('8 "INV-0007" "Acme, Inc."'),
  });
  expect(rig.model.requests).toEqual([]);
  await batch.approve("r1", { by: "manager" });
  expect((await batch.wait({ pending: true })).pending).toMatchObject({ id: "row2-r1", kind: "routine" });
  await batch.approve("row2-r1");

  const status = await batch.wait({ pending: true });

  expect(status).toMatchObject({ state: "succeeded", pending: null, batch: { ended: { succeeded: 7 } } });
  expect(app.invoices).toEqual(rows);
  expect([desktops.size, app.counts.logins]).toEqual([2, 3]);
  expect([status.batch.replayed, rig.model.requests]).toEqual([7, []]);

  expect((await batch.log()).map(({ event }) => event)).toContainEqual(
    expect.objectContaining({ kind: "decision", by: "manager" }),
  );
  await expectTidy(rig);
});

test("a write that an expired login has wasted is granted again to the model too", async () => {
  rig.play(clerk());
  const [task, rows] = [guardedTask(), invoices(9).slice(7)];
  const enter = async (row) =>
    oversee(await rig.deskhand.startBatch(task, tableOf([row]), { routine: false }));
  expect((await enter(rows[0])).kinds).toEqual(["approval", "request"]);
  app.switches.lateSaves = 1;

  expect(await enter(rows[1])).toMatchObject({ kinds: ["approval"], by: "model" });
  expect([app.switches.lateSaves, app.invoices.slice(-2)]).toEqual([0, rows]);
});
