// Version 0.1 does some work and is killed in the middle of more. The tests then go on from there, in order.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Client, Connection } from "@temporalio/client";
import { parse } from "csv-parse/sync";
import { encryptionCodec } from "../../client/index.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import { askHuman, bash, click, finish, type Script } from "../../demo/scripted-model/index.js";
import { openBucket } from "../../store/bucket.js";
import { Cipher } from "../../store/cipher.js";
import { withKey } from "../../store/keyed-bucket.js";
import { slugOf } from "../../task/id.js";
import { runOf } from "../../task/schedule.js";
import { fileOf, invoices, invoiceTask, rowsOf, tableOf, uniqueName } from "../batch/office.js";
import { expectTidy } from "../batch/tidy.js";
import { serveConsole } from "../console/console.js";
import { polling } from "../fleet/workers.js";
import { clerk } from "../support/clerk.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder, testServices } from "../support/services.js";
import { type InvoiceApp, startInvoiceApp } from "../support/simple-app/index.js";
import { buildRelease, startRelease } from "./release.js";

const encryptionKey = "a phrase that only this test knows of";
const env = { DESKHAND_CAPACITY: "10" };
const byNumber = { key: "number" };

const all = invoices(10);
/** Four are entered by a batch that finishes, and the open one is killed while it saves the sixth. */
const table = all.slice(0, 7);
const [untouched, clicked, single] = all.slice(7);

const [out, exported] = [tempFolder(), tempFolder()];
const ledgerTask = {
  name: uniqueName(),
  goal: "Add {{item}}.",
  files: [fileOf("ledger.txt", "Start\n")],
  tools: ["bash"],
  display: "640x480",
};
const ledgerTable = tableOf(["A", "B", "C"].map((item) => ({ item })));
const reportTask = {
  name: uniqueName(),
  goal: "Write the report on {{topic}}.",
  inputs: { topic: "sales" },
  tools: ["bash"],
  display: "640x480",
  checks: [{ run: "grep -q final report.txt" }],
};

let rig: Rig;
let old: Awaited<ReturnType<typeof startRelease>>;
let app: InvoiceApp;
let site: Awaited<ReturnType<typeof serveOnLoopback>>;
let bucket: ReturnType<typeof withKey>;
let connection: Connection;
let temporal: Client;
let task: ReturnType<typeof invoiceTask>;
const cookies: (string | undefined)[] = [];
const ids: Record<string, string> = {};

const text = (...path: string[]) => readFileSync(join(...path), "utf8");
const saves = ({ number }) => app.invoices.filter((invoice) => invoice.number === number).length;
const statesOf = async (id: string) => (await rowsOf(rig.deskhand.batch(id))).map(({ state }) => state);
const visit = () => ({ goal: "Visit.", open: site.url, profile: "office", display: "640x480" });

/** Before the upgrade, the model stops at a question wherever something is to stay open. */
function scriptOf(enter: Script, stops: boolean): Script {
  const stop = askHuman("Shall I go on?");
  return (request) => {
    const { opening, turn } = request;
    const item = /^Add (\w)\.$/m.exec(opening)?.[1];
    if (item && turn === 1) return bash(`echo ${item} >> ledger.txt`);
    if (item) return stops && item === "B" ? stop : finish();
    if (opening.includes("Write the report") && turn === 1)
      return bash(`echo ${stops ? "draft" : "final"} >> report.txt`);
    if (opening.includes("Write the report")) return stops ? stop : finish();
    if (opening.includes("Visit.")) return finish();
    if (stops && opening.includes(untouched.number)) return stop;
    if (stops && opening.includes(clicked.number)) return turn === 1 ? click(5, 400) : stop;
    return enter(request);
  };
}

async function trigger(schedule: string, week: number): Promise<string> {
  const handle = temporal.schedule.getHandle(schedule);
  const start = new Date(Date.UTC(2020, 0, 5 + 7 * week));
  await handle.backfill({ start, end: new Date(start.getTime() + 2 * 86_400_000) });
  const parent = await eventually(
    async () => (await handle.describe()).info.recentActions[week].action.workflow.workflowId,
  );
  await eventually(() => temporal.workflow.getHandle(runOf(parent)).describe());
  return runOf(parent);
}

async function finishWork() {
  const batch = await old.deskhand.startBatch(task, tableOf(table.slice(0, 4)), byNumber);
  expect(await batch.wait()).toMatchObject({ state: "succeeded", batch: { replayed: 2 } });
  expect(await bucket.list("routines/")).not.toEqual([]);
  ids.finished = batch.id;
  ids.replayed = (await rowsOf(batch))[3].task;
  await old.deskhand.task(ids.replayed).export(exported);
  expect(await (await old.deskhand.start(visit())).wait()).toMatchObject({ state: "succeeded" });
}

async function leaveWaiting() {
  const weekly = { cron: "0 7 * * MON", timezone: "UTC", out, home: old.home };
  ids.schedule = (await old.deskhand.addSchedule(reportTask, weekly)).id;
  ids.ledgerSchedule = (await old.deskhand.addSchedule(ledgerTask, { ...weekly, table: ledgerTable })).id;
  ids.report = await trigger(ids.schedule, 0);
  ids.ledger = await trigger(ids.ledgerSchedule, 0);
  const guarded = { ...invoiceTask(app), approve: { requests: [`POST ${app.host}/invoices*`] } };
  ids.single = (await old.deskhand.start(guarded, { inputs: single })).id;
  ids.abandoned = (await old.deskhand.startBatch(guarded, tableOf([single]))).id;
  const options = { ...byNumber, parallel: 2, routine: false };
  ids.asking = (await old.deskhand.startBatch(task, tableOf([untouched, clicked]), options)).id;

  for (const id of [ids.report, ids.ledger, ids.single, ids.abandoned, ids.asking])
    expect(await old.deskhand.task(id).wait({ pending: true })).toMatchObject({ state: "waiting" });
  await eventually(async () => expect(await waitingRows(ids.asking)).toHaveLength(2));
  await temporal.workflow.getHandle(ids.abandoned).terminate();
}

async function waitingRows(id: string) {
  return (await old.deskhand.batch(id).status()).batch.active.filter(({ state }) => state === "waiting");
}

beforeAll(async () => {
  const [folder, plain] = await Promise.all([buildRelease(), testServices()]);
  const services = { ...plain, encryptionKey };
  app = await startInvoiceApp();
  task = invoiceTask(app);
  site = await serveOnLoopback((request, response) => {
    if (request.url === "/") cookies.push(request.headers.cookie);
    response
      .writeHead(200, { "content-type": "text/html", "set-cookie": "login=1; Max-Age=3600" })
      .end("Hello");
  });
  bucket = withKey(openBucket(services.store), new Cipher(encryptionKey), async () => {});
  connection = await Connection.connect({ address: services.temporal.address });
  temporal = new Client({ connection, dataConverter: { payloadCodecs: [encryptionCodec(encryptionKey)] } });
  await bucket.checkKey();
  old = await startRelease(folder, services, env, (enter) => scriptOf(enter, true));

  await finishWork();
  await leaveWaiting();
  const [{ task: halfEnded }] = await waitingRows(ids.asking);
  const killed = new Promise((resolve) => {
    app.switches.slowSave = ({ number }) => number === table[5].number && old.killWorker().then(resolve);
  });
  ids.open = (await old.deskhand.startBatch(task, tableOf(table), byNumber)).id;
  await killed;
  app.switches.slowSave = undefined;
  ids.unbegun = (await old.deskhand.startBatch(task, tableOf(table), byNumber)).id;

  await temporal.workflow.getHandle(ids.report).signal("tell", { text: "Use euros." });
  // This is what a new worker leaves behind that is killed after its first step.
  await temporal.workflow.getHandle(halfEnded).terminate();
  rig = await startRig({ services, env, home: old.home });
  rig.play(scriptOf(clerk(), false));
  await Promise.all([rig.worker, rig.addWorker()].map(polling));
});

afterAll(async () => {
  await old?.close();
  bucket?.close();
  await Promise.all([rig?.close(), app?.close(), site?.close(), connection?.close()]);
});

test("a finished batch, a replayed row and its export read as they did, and the learned routines are gone", async () => {
  const rows = await rowsOf(rig.deskhand.batch(ids.finished));
  expect(rows.map(({ by }) => by)).toEqual(["model", "model", "routine", "routine"]);
  const row = rig.deskhand.task(ids.replayed);
  const again = tempFolder();
  expect((await row.export(again)).problems).toEqual([]);
  expect(text(again, "log.jsonl")).toBe(text(exported, "log.jsonl"));
  const stored = text(exported, "log.jsonl").trim().split("\n");
  expect((await row.log()).map(({ event }) => event)).toEqual(stored.map((line) => JSON.parse(line).event));
  expect(await bucket.list("routines/")).toEqual([]);
});

test("an open batch has ended, and its status, rows, list entry, export and console agree", async () => {
  const batch = rig.deskhand.batch(ids.open);
  const status = await batch.wait();
  expect(status).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("The same command continues it"),
    summary: "1 succeeded, 1 cancelled, 4 skipped, 1 unknown",
    batch: { replayed: 1, active: [] },
  });
  const states = [...Array(4).fill("skipped"), "succeeded", "unknown", "cancelled"];
  const results = await textOf(batch.results());
  expect(parse(results, { bom: true, columns: true }).map(({ state }) => state)).toEqual(states);
  await eventually(async () =>
    expect((await rig.deskhand.list({ state: "failed", prefix: ids.open })).tasks).toMatchObject([
      { state: "failed", batch: status.batch },
    ]),
  );

  const row = rig.deskhand.task((await rowsOf(batch))[5].task);
  expect(await row.status()).toMatchObject({ state: "failed", row: { state: "unknown" } });
  expect((await row.log()).map(({ event }) => event.kind)).toEqual(expect.arrayContaining(["reply", "end"]));
  for (const each of [batch, row]) expect((await each.export(tempFolder())).problems).toEqual([]);

  const served = await serveConsole(rig.env);
  try {
    const headers = { authorization: `Bearer ${served.token}` };
    const get = (path = "") => fetch(`${served.origin}/api/tasks/${ids.open}${path}`, { headers });
    expect(await (await get()).json()).toMatchObject({ status });
    expect((await (await get("/rows")).json()).rows.map(({ state }) => state)).toEqual(states);
  } finally {
    await served.close();
  }
});

test("a batch that no worker had begun has ended too", async () => {
  const batch = rig.deskhand.batch(ids.unbegun);
  expect(await batch.status()).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("upgraded"),
  });
  expect((await batch.log()).map(({ event }) => event.kind)).toEqual(["task", "end"]);
});

test("a batch that was terminated before the upgrade still says how it stands", async () => {
  expect(await rig.deskhand.batch(ids.abandoned).status()).toMatchObject({
    state: "failed",
    batch: { total: 1 },
  });
});

test("a scheduled run goes on with its files and what it was told, and delivers them", async () => {
  const run = rig.deskhand.task(ids.report);
  expect(await run.wait()).toMatchObject({ state: "succeeded", verified: true, turns: 4, sessions: 2 });
  await eventually(() => expect(text(out, ids.report, "report.txt")).toBe("draft\nfinal\n"));
  const session = (await run.log()).findLast(({ event }) => event.kind === "session");
  expect(session.event.words).toEqual(["Use euros."]);
  expect((await run.export(tempFolder())).problems).toEqual([]);
});

test("a scheduled batch delivers the file that its rows have changed, and its next run goes on with it", async () => {
  await eventually(() => expect(existsSync(join(out, ids.ledger, "results.csv"))).toBe(true));
  expect(text(out, ids.ledger, "ledger.txt")).toBe("Start\nA\n");
  expect(await statesOf(ids.ledger)).toEqual(["succeeded", "cancelled", "cancelled"]);
  const lock = temporal.workflow.getHandle(`files:${slugOf(ledgerTask.name)}`);
  await eventually(async () => expect((await lock.describe()).closeTime).toBeDefined());
  const schedule = temporal.schedule.getHandle(ids.ledgerSchedule);
  await eventually(async () => expect((await schedule.describe()).info.runningActions).toEqual([]));

  const next = await trigger(ids.ledgerSchedule, 1);
  await eventually(() => expect(text(out, next, "ledger.txt")).toBe("Start\nA\nB\nC\n"));
  const schedules = await rig.deskhand.schedules();
  expect(schedules.map(({ id }) => id)).toEqual(expect.arrayContaining([ids.schedule, ids.ledgerSchedule]));
});

test("the same command enters the rows that are left, and none twice", async () => {
  const batch = await rig.deskhand.startBatch(task, tableOf(table), byNumber);
  expect(await batch.wait()).toMatchObject({ state: "succeeded" });
  expect(await statesOf(batch.id)).toEqual([...Array(6).fill("skipped"), "succeeded"]);
  expect(table.map(saves)).toEqual(table.map(() => 1));
});

test("a row that cannot have saved is simply run, and one that may have waits for --redo", async () => {
  expect(await statesOf(ids.asking)).toEqual(["cancelled", "unknown"]);
  const ended = rig.deskhand.batch(ids.asking);
  const usd = (await rowsOf(ended)).reduce((sum, row) => sum + row.usd, 0);
  expect(await ended.status()).toMatchObject({ turns: 3, usage: { usd: expect.closeTo(usd, 6) } });

  const rows = [untouched, clicked];
  const batch = await rig.deskhand.startBatch(task, tableOf(rows), byNumber);
  await batch.wait();
  expect(await statesOf(batch.id)).toEqual(["succeeded", "unknown"]);
  expect(rows.map(saves)).toEqual([1, 0]);
});

test("a row that is done in one app is entered in another", async () => {
  const other = await startInvoiceApp();
  try {
    const rows = table.slice(0, 1);
    const batch = await rig.deskhand.startBatch(
      { ...invoiceTask(other), name: task.name },
      tableOf(rows),
      byNumber,
    );
    await batch.wait();
    expect(other.invoices).toEqual(rows);
  } finally {
    await other.close();
  }
});

test("a task that waited for approval outlives another start, goes on on a new desktop, and saves once", async () => {
  const waiting = rig.deskhand.task(ids.single);
  await waiting.approve("r1");
  await eventually(async () => expect((await waiting.status()).pending).toMatchObject({ id: "r2" }));
  expect(saves(single)).toBe(0);

  // A batch of this version is open too, and the next worker must leave it alone.
  const guarded = { ...invoiceTask(app), approve: { requests: "writes" } };
  const batch = await rig.deskhand.startBatch(guarded, tableOf([single]));
  await batch.wait({ pending: true });
  await rig.worker.kill();
  rig.worker.start();
  await polling(rig.worker);
  expect(await batch.status()).toMatchObject({ state: "waiting" });
  await batch.cancel();

  await waiting.approve("r2");
  expect(await waiting.wait()).toMatchObject({ state: "succeeded", verified: true, sessions: 2 });
  expect(saves(single)).toBe(1);
});

test("a profile keeps its login", async () => {
  cookies.length = 0;
  await (await rig.deskhand.start(visit())).wait();
  expect(cookies[0]).toBe("login=1");
});

test("an ended batch is deleted with its rows' tasks, and no desktop is left", async () => {
  const batch = rig.deskhand.batch(ids.asking);
  const tasks = (await rowsOf(batch)).map((row) => row.task);
  await batch.delete();
  for (const id of [ids.asking, ...tasks])
    await eventually(() =>
      expect(rig.deskhand.task(id).status()).rejects.toMatchObject({ name: "UnknownTask" }),
    );
  await expectTidy(rig);
});
