import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as XLSX from "@e965/xlsx";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import { bash, finish, inOrder, key, type, type View } from "../../demo/scripted-model/index.js";
import { packageFile } from "../../settings/package.js";
import { runOf } from "../../task/schedule.js";
import { deskhand, json } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder } from "../support/services.js";
import { fileOf, rowsOf, tableOf, uniqueName } from "./office.js";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
beforeEach(() => {
  rig.play(({ opening, turn }: View) => {
    const item = /Add (\w+)/.exec(opening)![1];
    if (turn === 1) return bash(`echo ${item} >> note.txt; echo ${item} >> ledger.txt`);
    return finish("Done.", { success: item !== "Bad" });
  });
});
afterAll(() => rig.close());

const items = (...list: string[]) => tableOf(list.map((item) => ({ item })));
const text = (...path: string[]) => readFileSync(join(...path), "utf8");

function ledgerTask() {
  const ledger = fileOf("ledger.txt", "Start\n");
  const task = {
    name: uniqueName(),
    goal: "Add {{item}}.",
    files: [ledger],
    tools: ["bash"],
    display: "640x480",
  };
  return { task, file: fileOf("task.json", JSON.stringify(task)) };
}

test("a file that every row adds to holds each row that succeeded, over two runs, and what a row creates is its own", async () => {
  const { file } = ledgerTask();
  const out = tempFolder();
  const first = await deskhand(["batch", file, items("A", "B", "Bad", "C"), "--out", out, "--json"], rig.env);
  const { id, rows } = JSON.parse(first.stdout);
  expect([first.code, ...rows.map(({ state }) => state)]).toEqual([
    1,
    "succeeded",
    "succeeded",
    "failed",
    "succeeded",
  ]);
  expect(first.stderr).toContain(" of 4: ");
  expect(text(out, "ledger.txt")).toBe("Start\nA\nB\nC\n");
  expect(text(out, "rows/3-B/note.txt")).toBe("B\n");
  expect(parse(text(out, "results.csv"), { bom: true, columns: true })[0]).toMatchObject({
    key: "A",
    state: "succeeded",
    by: "model",
    task: rows[0].task,
  });

  const second = await deskhand(["batch", file, items("A", "B", "C", "D"), "--out", out], rig.env);
  expect([second.code, second.stdout]).toEqual([0, expect.stringContaining("1 succeeded, 3 skipped")]);
  expect(text(out, "ledger.txt")).toBe("Start\nA\nB\nC\nD\n");

  expect(await json(["list"], rig.env)).toContainEqual(expect.objectContaining({ id, state: "failed" }));
  const audits = await Promise.all(
    [rig.deskhand.task(id), rig.deskhand.task(rows[1].task)].map((task) => task.export(tempFolder())),
  );
  expect(audits.flatMap(({ problems }) => problems)).toEqual([]);
});

test("once the batch that wrote a file is deleted, only its result can be continued", async () => {
  const [{ task }, out] = [ledgerTask(), tempFolder()];
  const first = await rig.deskhand.startBatch(task, items("A"));
  await first.wait();
  await first.download(out);
  await first.delete();
  // This one still has the file in its cache.
  await rig.worker.kill();
  rig.worker.start();

  const lacking = await rig.deskhand.startBatch(task, items("A", "B"));
  expect(await lacking.wait()).toMatchObject({ state: "failed", reason: expect.stringContaining("deleted") });
  const second = await rig.deskhand.startBatch(
    { ...task, files: [join(out, "ledger.txt")] },
    items("A", "B"),
  );
  await second.wait();
  await second.download(out);
  expect(text(out, "ledger.txt")).toBe("Start\nA\nB\n");
});

test("two batches at once over one file leave every row in it", async () => {
  const { task } = ledgerTask();
  const batches = await Promise.all(
    [items("A", "B"), items("A", "B")].map((table) => rig.deskhand.startBatch(task, table)),
  );
  for (const batch of batches) {
    const out = tempFolder();
    await batch.wait();
    await batch.download(out);
    expect(text(out, "ledger.txt")).toBe("Start\nA\nB\n");
  }
});

test("rows side by side cannot change a file that they share, and are told so", async () => {
  const batch = await rig.deskhand.startBatch(ledgerTask().task, items("A"), { parallel: 2 });
  await batch.wait();
  expect(await rowsOf(batch)).toMatchObject([
    { state: "failed", reason: expect.stringContaining("without --parallel") },
  ]);
});

async function trigger(id: string): Promise<string> {
  const last = async () => (await rig.deskhand.schedules()).find((each) => each.id === id)?.last;
  const handle = rig.temporal.schedule.getHandle(id);
  const before = (await handle.describe()).info.numActionsTaken;
  // A Monday in the past, and another one each time.
  const start = new Date(Date.UTC(2020, 0, 5 + 7 * before));
  await handle.backfill({ start, end: new Date(start.getTime() + 2 * 86_400_000) });
  const { info } = await eventually(async () => {
    const described = await handle.describe();
    expect(described.info.numActionsTaken).toBe(before + 1);
    return described;
  });
  await rig.temporal.workflow
    .getHandle(info.recentActions.at(-1)!.action.workflow.workflowId)
    .result()
    .catch(() => {});
  return eventually(async () => (await last()) ?? Promise.reject(new Error("It is not listed.")));
}

test("a scheduled table is read afresh, and a fault in it is a failed task", async () => {
  const [table, out] = [items("A"), tempFolder()];
  const options = { cron: "0 7 * * MON", timezone: "UTC", table, out, home: rig.worker.home };
  const { id } = await rig.deskhand.addSchedule(ledgerTask().task, options);
  writeFileSync(table, "item\nB\nB\n");
  expect(await rig.deskhand.task(await trigger(id)).status()).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("Row 3 is a duplicate"),
  });
  writeFileSync(table, "item\nB\n");
  const run = await trigger(id);
  expect([text(out, run, "ledger.txt"), text(out, run, "results.csv")]).toEqual([
    "Start\nB\n",
    expect.stringContaining("B,succeeded"),
  ]);
  await expect(
    rig.deskhand.addSchedule({ name: id, goal: "Add C." }, { ...options, table: undefined }),
  ).rejects.toThrow("already");
  await rig.deskhand.removeSchedule(id, options);
});

test.each([
  ["30 1 * * *", "America/New_York", "2026-11-01T03:00:00Z", 1],
  ["30 2 * * *", "Europe/Berlin", "2026-10-24T23:00:00Z", 1],
  ["30 * * * *", "America/New_York", "2026-11-01T04:00:00Z", 4],
])(
  "in the night when the clocks go back, %s in %s runs as in any other",
  async (cron, timezone, from, runs) => {
    const [table, home] = [items("A"), rig.worker.home];
    const { id } = await rig.deskhand.addSchedule(ledgerTask().task, {
      cron,
      timezone,
      table,
      out: tempFolder(),
      home,
    });
    // A run with an empty table ends at once.
    writeFileSync(table, "");
    const handle = rig.temporal.schedule.getHandle(id);
    await handle.pause();
    const start = new Date(from);
    await handle.backfill({ start, end: new Date(start.getTime() + 4 * 3_600_000), overlap: "BUFFER_ALL" });
    const last = await eventually(async () => {
      const { info, raw } = await handle.describe();
      expect([info.numActionsTaken > 0, Number(raw.info.bufferSize)]).toEqual([true, 0]);
      return info.recentActions.map(({ action }) => action.workflow.workflowId);
    });
    await rig.temporal.workflow
      .getHandle(last.at(-1))
      .result()
      .catch(() => {});

    const statuses = await Promise.allSettled(last.map((each) => rig.deskhand.task(runOf(each)).status()));
    expect(statuses.filter(({ status }) => status === "fulfilled")).toHaveLength(runs);
    await rig.deskhand.removeSchedule(id, { home });
  },
);

test.each([
  [{ cron: "* * * * * * *" }, "--cron takes"],
  [{ cron: "0 25 * * *" }, "is not valid"],
  [{ cron: "0 7 30 2 *" }, "never comes"],
  [{ cron: "0 7 * * *", timezone: "Mars/Olympus" }, "--timezone"],
])("the schedule %j is refused", async (when, message) => {
  const adding = rig.deskhand.addSchedule(
    { name: uniqueName(), goal: "Add C." },
    { ...when, out: tempFolder(), home: rig.worker.home },
  );
  await expect(adding).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining(message),
  });
});

test("the example's Monday run totals the workbook as it is by then, in a folder of its own", async () => {
  const [folder, out, id] = [tempFolder(), tempFolder(), uniqueName()];
  for (const name of ["monday.yaml", "sales.xlsx"])
    copyFileSync(packageFile(`examples/${name}`), join(folder, name));
  const when = ["--cron", "0 7 * * MON", "--timezone", "Asia/Tokyo"];
  const { next } = await json(
    ["schedule", "add", "monday.yaml", ...when, "--id", id, "--out", out],
    rig.env,
    folder,
  );
  expect(new Date(next).toUTCString()).toMatch(/^Sun, .* 22:00:00/);

  const book = XLSX.read(readFileSync(join(folder, "sales.xlsx")));
  book.Sheets.Sales!.B2 = { t: "n", v: 123_456 };
  writeFileSync(join(folder, "sales.xlsx"), XLSX.write(book, { type: "buffer" }));
  rig.play(
    inOrder([
      [key("ctrl+End"), key("Down"), key("Home"), type("Total\t=SUM(B2:B5)\n"), key("ctrl+s")],
      finish(),
    ]),
  );
  const run = await trigger(id);
  expect(await rig.deskhand.task(run).status()).toMatchObject({ state: "succeeded", verified: true });
  expect(XLSX.read(readFileSync(join(out, run, "sales.xlsx"))).Sheets.Sales!.B6.v).toBeGreaterThan(123_456);

  await json(["schedule", "remove", id], rig.env);
  expect(await json(["schedule", "list"], rig.env)).not.toContainEqual(expect.objectContaining({ id }));
});
