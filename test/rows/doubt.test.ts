import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { eventually } from "../support/eventually.js";
import { killPart } from "../support/victims.js";
import { gate } from "../tasks/office.js";
import { ENTER, ledgerTask } from "./ledger.js";
import { table, useLedgers } from "./office.js";

const office = useLedgers({ ANTHROPIC_API_KEY: "" });

const activeRow = (batch) =>
  eventually(async () => office.rig.deskhand.task((await batch.status()).batch.active[0].task));

/** A step that is under way still runs to its end, so a test has to let the app answer it after this. */
const untilHalted = (row) =>
  eventually(async () =>
    expect(JSON.stringify(await office.rig.histories(row.id))).toContain('"name":"halt"'),
  );

test("a save that takes longer than a page is waited for, and sent once", async () => {
  const ledger = await office.ledger();
  ledger.switches.before = (method, { pathname }) =>
    method === "POST" && pathname === "/entries" ? sleep(35_000) : undefined;
  const { states } = await office.run(ledgerTask(ledger, [ENTER]), table("A"));
  expect([states, ledger.posts.filter((path) => path === "/entries")]).toEqual(["succeeded", ["/entries"]]);
});

test("a save that shows late is found, and one that has not shown by a cancellation is unknown and not sent again", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const [task, rows] = [ledgerTask(ledger, [ENTER]), table("A", "B")];
  ledger.switches.lagMs = 1500;
  const batch = await office.rig.deskhand.startBatch(task, rows);
  ledger.switches.saved = async ({ number }) => {
    ledger.switches.lagMs = 3_600_000;
    if (number === "B") await batch.cancel();
  };
  await batch.wait();
  const first = await office.follow(batch);
  expect([first.status.summary, first.states]).toEqual(["1 succeeded, 1 unknown", "succeeded unknown"]);

  expect((await office.run(task, rows, { retryFailed: true })).states).toBe("skipped unknown");
  ledger.entries[1]!.from = 0;
  expect((await office.run(task, rows)).rows[1]).toMatchObject({ state: "skipped", output: { id: "2" } });
  expect(ledger.entries).toHaveLength(2);
});

test("a row that a person saves in a takeover is not entered again, though the app shows it late", async () => {
  const ledger = await office.ledger();
  const [redrawing, paused] = [gate(), gate()];
  let looks = 0;
  ledger.switches.lagMs = 3_600_000;
  ledger.switches.before = (method, { pathname }) => {
    if (pathname === "/redraw") return (redrawing.open(), paused.opened);
    if (method === "GET" && pathname === "/entries" && ledger.entries[0] && looks++ > 0)
      for (const entry of ledger.entries) entry.from = 0;
  };
  const batch = await office.rig.deskhand.startBatch(ledgerTask(ledger, [ENTER]), table("A,Delta Telecom"));
  await redrawing.opened;
  const row = await activeRow(batch);
  await row.pause({ takeOver: true });
  await untilHalted(row).finally(paused.open);
  await eventually(async () => expect((await row.status()).state).toBe("paused"));
  await row.errand({ kind: "type", text: "\t80\n" });
  await eventually(() => expect(ledger.entries).toHaveLength(1));
  await row.resume();
  await batch.wait();
  expect([(await office.follow(batch)).states, ledger.values()]).toEqual([
    "succeeded",
    ["A Delta Telecom 80.00"],
  ]);
});

test("a row that is cancelled just after its save says in every view that it succeeded", async () => {
  const ledger = await office.ledger();
  const batch = await office.rig.deskhand.startBatch(ledgerTask(ledger, [ENTER]), table("A", "B", "C"));
  ledger.switches.saved = () => batch.cancel();
  await batch.wait();
  const { status, rows, states } = await office.follow(batch);
  expect([status.state, status.summary, states]).toEqual([
    "cancelled",
    "1 succeeded, 2 cancelled",
    "succeeded cancelled cancelled",
  ]);
  expect((await office.rig.deskhand.task(rows[0].task).status()).state).toBe("succeeded");
  expect(ledger.entries).toHaveLength(1);
});

test.each(["guard", "executor", "sandbox"] as const)(
  "a row is entered once where the %s dies before its save and in the middle of it",
  async (victim) => {
    const ledger = await office.ledger({ login: "cookie" });
    let redraws = 0;
    ledger.switches.before = (_, { pathname }) => {
      if (pathname === "/redraw" && redraws++ === 0) killPart(office.rig.worker.home, victim);
    };
    ledger.switches.saved = () => ledger.entries.length === 1 && killPart(office.rig.worker.home, victim);
    const { states } = await office.run(ledgerTask(ledger, [ENTER]), table("A", "B"));
    expect([states, ledger.values()]).toEqual(["succeeded succeeded", ["A Acme 80.00", "B Acme 80.00"]]);
  },
);

test("a look-up that sees only the newest records fails its batch", async () => {
  const ledger = await office.ledger();
  ledger.switches.saved = () =>
    ledger.entries.length === 2 && (ledger.entries[0]!.from = Number.POSITIVE_INFINITY);
  const { status, states } = await office.run(ledgerTask(ledger, [ENTER]), table("A", "B"));
  expect([states, status.state, status.reason]).toEqual([
    "succeeded succeeded",
    "failed",
    expect.stringContaining("no longer finds"),
  ]);
});

test("a pause stops the steps, and the row goes on after it", async () => {
  const ledger = await office.ledger();
  const paused = gate();
  const batch = await office.rig.deskhand.startBatch(ledgerTask(ledger, [ENTER]), table("A"));
  ledger.switches.before = (_, { pathname }) =>
    pathname === "/redraw" ? batch.pause().then(() => paused.opened) : undefined;
  const row = await activeRow(batch);
  await untilHalted(row);
  ledger.switches.before = () => undefined;
  paused.open();
  await eventually(async () => expect((await row.status()).state).toBe("paused"));
  expect(ledger.entries).toEqual([]);

  await batch.resume();
  await batch.wait();
  expect(ledger.values()).toEqual(["A Acme 80.00"]);
  const texts = (await row.log())
    .flatMap(({ event }) => (event.kind === "steps" ? event.steps : []))
    .map(({ text }) => text);
  expect(texts.filter((text) => text.startsWith("Fill"))).toHaveLength(2);
});
