import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "@jest/globals";
import pMap from "p-map";
import { serveOnLoopback } from "../../demo/loopback.js";
import { askHuman, bash, finish, open, type Script, type View } from "../../demo/scripted-model/index.js";
import { AT_ONCE } from "../../store/batches.js";
import { openBucket } from "../../store/bucket.js";
import { createStore } from "../../store/store.js";
import { readTable } from "../../tables/read.js";
import { CHUNK_ROWS } from "../../task/batch.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder } from "../support/services.js";
import { type InvoiceApp, startInvoiceApp } from "../support/simple-app/index.js";
import { rowsOf, tableOf, uniqueName } from "./office.js";
import { expectTidy } from "./tidy.js";

let rig: Rig;
let app: InvoiceApp;
beforeAll(async () => {
  rig = await startRig();
});
beforeEach(async () => {
  app = await startInvoiceApp();
});
afterEach(async () => {
  await app.close();
  await expectTidy(rig);
});
afterAll(() => rig.close());

const numberIn = ({ opening }: View) => /Enter (\w+)/.exec(opening)![1]!;
const numbers = (...list: string[]) => tableOf(list.map((number) => ({ number, vendor: "Acme" })));
const entered = () => app.invoices.map(({ number }) => number);
const enter = (number: string, vendor = "Acme") =>
  app.invoices.push({ number, vendor, date: "", quantity: "", amount: "" });
const plainTask = () => ({
  name: uniqueName(),
  goal: "Enter {{number}} from {{vendor}}.",
  allow: [app.host],
  tools: ["bash"],
  display: "640x480",
});
const checkedTask = () => ({
  ...plainTask(),
  checks: [{ http: `${app.url}/api/invoices/{{number}}`, contains: "{{vendor}}" }],
});

/** Stands for a model that works the app: the write is made for it, after a call that could have made it. */
function worker(byNumber: Record<string, Script> = {}): Script {
  return (request) => {
    const number = numberIn(request);
    if (request.turn === 1) return bash("true");
    if (byNumber[number]) return byNumber[number](request);
    enter(number);
    return finish("Done.", { output: { id: number } });
  };
}
const giveUp = () => finish("No such vendor.", { success: false });

async function run(task, table: string, options = {}) {
  const batch = await rig.deskhand.startBatch(task, table, { key: "number", routine: false, ...options });
  const status = await batch.wait({ pending: true });
  const rows = await rowsOf(batch);
  return { batch, status, rows, states: rows.map(({ state }) => state) };
}

test("a second run does only what is new, also after the tasks were deleted, and reports a row that has changed", async () => {
  const task = { ...plainTask(), output: { type: "object" } };
  rig.play(worker());
  const first = await run(task, numbers("A", "B"));
  expect((await run(task, numbers("A"))).rows).toMatchObject([
    { state: "skipped", output: { id: "A" }, task: first.rows[0]!.task },
  ]);
  await first.batch.delete();
  await eventually(() =>
    expect(rig.deskhand.task(first.rows[0]!.task).status()).rejects.toThrow("There is no task"),
  );

  const table = tableOf([
    { number: "C", vendor: "Acme" },
    { number: "B", vendor: "Zed" },
    { number: "A", vendor: "Acme" },
  ]);
  const second = await run(task, table, { retryFailed: true });
  expect(second.states).toEqual(["succeeded", "failed", "skipped"]);
  expect(second.rows[1]!.reason).toContain('done earlier with another "vendor"');
  expect(entered()).toEqual(["A", "B", "C"]);

  const again = await run(task, numbers("A"), { again: true });
  expect(again.rows[0]!.task).not.toBe(first.rows[0]!.task);
  expect(entered()).toEqual(["A", "B", "C", "A"]);
});

test("two batches over the same rows at once enter each row once", async () => {
  const [task, table] = [plainTask(), numbers("A", "B", "C", "D")];
  rig.play(worker());
  const both = await Promise.all([run(task, table, { parallel: 2 }), run(task, table)]);
  expect(entered().sort()).toEqual(["A", "B", "C", "D"]);
  expect(both.flatMap(({ states }) => states).sort()).toEqual([
    ...Array(4).fill("skipped"),
    ...Array(4).fill("succeeded"),
  ]);
});

test("a row that gives up after it may have written is settled by its checks, and only a clean failure is retried", async () => {
  const [task, table] = [checkedTask(), numbers("Before", "Saved", "Missing", "Wrong")];
  enter("Before");
  rig.play(
    worker({
      Saved: () => (enter("Saved"), giveUp()),
      Wrong: () => (enter("Wrong", "Zed"), giveUp()),
      Missing: giveUp,
    }),
  );
  const first = await run(task, table);
  expect([first.status.state, ...first.states]).toEqual([
    "failed",
    "skipped",
    "succeeded",
    "failed",
    "unknown",
  ]);

  rig.play(worker());
  expect((await run(task, numbers("Missing"))).rows[0]!.reason).toMatch(/--retry-failed.*No such vendor/);
  const retried = await run(task, table, { retryFailed: true });
  expect(retried.states).toEqual(["skipped", "skipped", "succeeded", "unknown"]);
  expect(retried.rows[2]!.task).not.toBe(first.rows[2]!.task);
  expect(entered()).toEqual(["Before", "Saved", "Wrong", "Missing"]);
});

test("a row whose look check fails stays unknown, though its other checks pass", async () => {
  const work = worker();
  rig.play((request) => (request.look ? finish("It is not shown.", { success: false }) : work(request)));
  const task = checkedTask();
  const { states } = await run(
    { ...task, checks: [...task.checks, { look: "It is booked." }] },
    numbers("A"),
  );
  expect(states).toEqual(["unknown"]);
});

test("a row whose task was terminated is unknown, and without checks runs again only when a person names it", async () => {
  const [task, table] = [plainTask(), numbers("A", "B")];
  rig.play(worker({ A: () => askHuman("Which?") }));
  const { batch, status } = await run(task, table);
  await rig.temporal.workflow.getHandle(status.batch!.active[0]!.task).terminate();
  expect((await batch.wait()).batch!.ended).toMatchObject({ unknown: 1, succeeded: 1 });

  rig.play(worker());
  expect((await run(task, table, { retryFailed: true })).states).toEqual(["unknown", "skipped"]);
  expect((await run(task, table, { redo: ["A"] })).states).toEqual(["succeeded", "skipped"]);
  expect(entered()).toEqual(["B", "A"]);
});

test("after a batch was terminated, the next goes on with the row that its checks show to be missing", async () => {
  const [task, table] = [checkedTask(), numbers("A", "B")];
  rig.play(worker({ B: () => askHuman("Which?") }));
  const { batch } = await run(task, table);
  await rig.temporal.workflow.getHandle(batch.id).terminate();
  rig.play(worker());
  expect((await run(task, table)).states).toEqual(["skipped", "succeeded"]);
  expect(entered()).toEqual(["A", "B"]);
});

test("after one approved save, a table lets a row's own request through once, and holds any other", async () => {
  const received: string[] = [];
  const server = await serveOnLoopback(({ url }, response) => response.end(String(received.push(url!))));
  const save = (number: string) => open(`${server.url}/save?number=${number}&vendor=Acme`);
  const saves = { A: [save("A")], B: [save("B"), save("B")], C: [save("A")] };
  rig.play((request) => (request.turn === 1 ? saves[numberIn(request)] : finish()));
  const task = { ...plainTask(), allow: [server.host], approve: { requests: `GET ${server.host}/save*` } };
  const { batch } = await run(task, numbers("A", "B", "C"));
  await batch.approve("r1");
  for (const request of ["row2-r1", "row3-r1", "row4-r1"]) {
    await eventually(async () =>
      expect((await batch.status()).pending).toMatchObject({ id: request, kind: "request" }),
    );
    await (request === "row2-r1" ? batch.approve(request) : batch.deny(request));
  }
  await batch.wait();
  await server.close();
  expect(received.filter((url) => url.startsWith("/save"))).toEqual([
    "/save?number=A&vendor=Acme",
    "/save?number=B&vendor=Acme",
  ]);
});

test("a row and its batch call the whole notify URL, and no export has its path", async () => {
  const called: string[] = [];
  const hook = await serveOnLoopback(({ url }, response) => response.end(String(called.push(url!))));
  rig.play(({ turn }) => (turn === 1 ? askHuman("Why?") : finish()));
  const { batch } = await run({ ...plainTask(), notify: `${hook.url}/t0ken` }, numbers("A"));
  await eventually(() => expect(called).toEqual(["/t0ken"]));
  await batch.answer("row2-r1", "Because.");
  await batch.wait();
  await eventually(() => expect(called).toEqual(["/t0ken", "/t0ken"]));
  await hook.close();

  const out = tempFolder();
  await batch.export(join(out, "batch"));
  await rig.deskhand.task((await rowsOf(batch))[0].task).export(join(out, "row"));
  const exported = readdirSync(out, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.(jsonl?|html)$/.test(path))
    .map((path) => readFileSync(join(out, path), "utf8"));
  expect(exported.filter((text) => text.includes(hook.url)).length).toBeGreaterThan(2);
  expect(exported.some((text) => text.includes("t0ken"))).toBe(false);
});

test("checks that pass for any row skip none, and are kept from the model", async () => {
  const openings: string[] = [];
  rig.play((request) => (openings.push(request.opening), worker()(request)));
  // This page repeats what was searched for.
  const task = {
    ...plainTask(),
    checks: [{ http: `${app.url}/invoices?number={{number}}`, contains: "{{number}}" }, { run: "true" }],
  };
  expect((await run(task, numbers("A"))).states).toEqual(["succeeded"]);
  expect(openings[0]).not.toContain("passes");
});

test("three bad rows in a row pause the batch, and a cancelled one leaves the rest to the next run", async () => {
  const [task, table] = [plainTask(), numbers("A", "B", "C", "D", "E")];
  rig.play((request) => (numberIn(request) === "D" ? askHuman("Which vendor?") : giveUp()));
  const batch = await rig.deskhand.startBatch(task, table, { key: "number", routine: false });
  await eventually(async () =>
    expect(await batch.status()).toMatchObject({
      state: "paused",
      reason: expect.stringContaining("3 rows in a row"),
    }),
  );
  expect((await rowsOf(batch)).map(({ state }) => state)).toEqual([
    "failed",
    "failed",
    "failed",
    "pending",
    "pending",
  ]);

  await batch.resume();
  const { pending } = await batch.wait({ pending: true });
  expect(pending).toMatchObject({
    id: "row5-r1",
    kind: "question",
    text: expect.stringContaining("Which vendor?"),
  });
  await batch.answer("row5-r1", "Acme");
  await eventually(async () => expect((await batch.status()).pending?.id).toBe("row5-r2"));
  await batch.cancel();
  expect((await batch.wait()).state).toBe("cancelled");

  rig.play(worker());
  expect((await run(task, table)).states).toEqual(["failed", "failed", "failed", "succeeded", "succeeded"]);
});

test("no turn begins once the table's budget is spent, until a person raises it", async () => {
  rig.play(worker());
  const { batch, status } = await run(plainTask(), numbers("A", "B"), { usd: 0.000001 });
  expect([status.pending?.kind, rig.model.requests.length]).toEqual(["limit", 1]);
  await batch.approve("r1");
  await eventually(() => expect(entered()).toEqual(["A"]));
  await eventually(async () => batch.deny("r2"));
  expect(await batch.wait()).toMatchObject({ state: "failed", batch: { ended: { succeeded: 1 } } });
  expect(rig.model.requests).toHaveLength(2);
});

test("a total that is left out is named in the approval and in the status", async () => {
  const table = tableOf([
    { number: "A", vendor: "Acme", amount: "10" },
    { number: "B", vendor: "Acme", amount: "20" },
    { number: "Total", vendor: "", amount: "30" },
  ]);
  const task = { ...plainTask(), approve: { requests: "writes" } };
  const batch = await rig.deskhand.startBatch(task, table);
  const { pending, batch: tally } = await batch.wait({ pending: true });
  expect([tally.total, tally.leftOut]).toEqual([2, [expect.stringMatching(/^Row 4 \(Total.*is a total/)]]);
  expect(pending.text).toContain(tally.leftOut[0]);
  await batch.deny(pending.id);
  await batch.wait();
});

test("20,000 rows stay out of Temporal's history, and run nothing where they are denied", async () => {
  rig.play(worker());
  const table = numbers(...Array.from({ length: 20_000 }, (_, index) => `N${index}`));
  const batch = await rig.deskhand.startBatch({ ...plainTask(), approve: { requests: "writes" } }, table, {
    key: "number",
  });
  expect((await batch.wait({ pending: true })).pending?.text).toContain("And 19950 more.");
  await batch.deny("r1", { note: "Wrong month." });
  expect(await batch.wait()).toMatchObject({
    state: "failed",
    reason: "A person denied the table. Wrong month.",
  });
  expect(rig.model.requests).toEqual([]);
  expect((await rig.temporal.workflow.getHandle(batch.id).describe()).historySize).toBeLessThan(100_000);
  expect((await batch.rows(19_999)[Symbol.asyncIterator]().next()).value).toMatchObject({
    row: 20_001,
    key: "N19999",
  });
});

test("a desktop and the counts pass from one chunk's run to the next", async () => {
  const [task, table] = [
    plainTask(),
    numbers(...Array.from({ length: CHUNK_ROWS + 1 }, (_, index) => `N${index}`)),
  ];
  const bucket = openBucket(rig.services.store);
  const { rows: records } = createStore(bucket)("earlier");
  const { rows } = await readTable(task, table, { key: "number" });
  await pMap(
    rows.slice(1, -1),
    (row, index) =>
      records.write(row.id, "", 1, {
        state: "succeeded",
        attempt: 1,
        batch: "earlier",
        index,
        values: {},
        done: [],
        inDoubt: [],
      }),
    AT_ONCE,
  );
  bucket.close();

  const desktops = new Set();
  rig.play(async (request) => (desktops.add((await rig.worker.host.list())[0]!.name), worker()(request)));
  const { status, states } = await run(task, table);
  expect([entered(), desktops.size, (await rig.histories(status.id)).length]).toEqual([
    ["N0", `N${CHUNK_ROWS}`],
    1,
    2,
  ]);
  expect(status.batch!.ended).toMatchObject({ succeeded: 2, skipped: CHUNK_ROWS - 1 });
  expect(states.slice(-2)).toEqual(["skipped", "succeeded"]);
});

test("a batch whose history grows long goes on in a new run in the middle of a chunk", async () => {
  const [task, id] = [plainTask(), uniqueName()];
  async function swellHistory() {
    const batch = rig.temporal.workflow.getHandle(id);
    // The size that a workflow is told leaves out signals that came during its last task, of which Temporal holds 2 MB.
    for (let sent = 0; sent < 9; sent++) await batch.signal("report", { padding: "x".repeat(1_500_000) });
    enter("A");
    return finish("Done.");
  }
  rig.play(worker({ A: swellHistory }));
  const { status, states } = await run(task, numbers("A", "B", "C"), { id });
  expect([entered(), states]).toEqual([
    ["A", "B", "C"],
    ["succeeded", "succeeded", "succeeded"],
  ]);
  expect(status.batch!.ended).toMatchObject({ succeeded: 3, skipped: 0 });
  expect((await rig.temporal.workflow.getHandle(id).describe()).historySize).toBeLessThan(1_000_000);
});
