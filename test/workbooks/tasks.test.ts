import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { finish } from "../../demo/scripted-model/index.js";
import { fileOf, tableOf, uniqueName } from "../batch/office.js";
import { SAVE, TO_NEW_ROW } from "../desktop-steps/calc.js";
import { key, open, type } from "../executor/desk.js";
import { useLedgers } from "../rows/office.js";
import { tempFolder } from "../support/services.js";
import { watched } from "../tasks/office.js";
import { changedParts, partsOf, type Sales, sales, shown } from "./sales.js";

const office = useLedgers();

const taskOn = (options?: Sales) => ({
  name: uniqueName(),
  goal: "Add the sales.",
  files: [fileOf("sales.xlsx", sales(options))],
  open: "sales.xlsx",
});

async function returned(from: { download(folder: string): Promise<unknown> }, name = "sales.xlsx") {
  const out = tempFolder();
  await from.download(out);
  return readFileSync(join(out, name));
}

const goTo = (cells: string) => [key("ctrl+shift+F5"), type(`${cells}\n`)];
const GROWN = ["charts/chart1.xml", "tables/table1.xml", "worksheets/sheet1.xml", "worksheets/sheet2.xml"];

test("a CSV file's rows are pasted below a table and saved under a new name: the totals include them, and nothing else differs", async () => {
  const week = fileOf(
    "week.csv",
    "Date,Customer,Region,Qty,Price\n2026-12-28,00400,North,10,20.00\n2026-12-29,00401,South,11,21.50\n",
  );
  const task = taskOn({ summary: [["Best", { f: "_xlfn.XLOOKUP(MAX(B1:B2),B1:B2,A1:A2)", v: "North" }]] });
  const script = watched([
    [...goTo("A2:E3"), key("ctrl+c"), open("sales.xlsx"), ...goTo("A5"), key("ctrl+v")],
    [key("ctrl+shift+s"), key("ctrl+a"), type("new.xlsx\n")],
    finish(),
  ]);
  const ran = await office.rig.run({ ...task, files: [...task.files, week], open: "week.csv" }, script);

  expect(ran.status).toMatchObject({ state: "succeeded", files: ["new.xlsx"] });
  const book = await returned(ran.task, "new.xlsx");
  expect(shown(book, "Data").slice(4)).toEqual([
    ["28/12/2026", "00400", "North", "10", "20.00 €", "200.00 €"],
    ["29/12/2026", "00401", "South", "11", "21.50 €", "236.50 €"],
  ]);
  expect(shown(book, "Summary").map(([, sum]) => sum)).toEqual([
    "306.26 €",
    "296.50 €",
    "27",
    "602.76 €",
    "North",
  ]);
  expect(changedParts(readFileSync(task.files[0]!), book)).toEqual(GROWN);
  expect(partsOf(book)["worksheets/sheet2.xml"]).toContain('sqref="C2:C5000"');
});

test("a workbook whose results Calc would change stops a batch at its first row, before the model is asked", async () => {
  const task = taskOn({ summary: [[{ f: "_xlfn.NOSUCHFUNCTION(1)", v: 5 }]] });
  const { status, rows } = await office.run(
    { ...task, goal: "Add {{qty}}." },
    tableOf([{ qty: 1 }, { qty: 2 }]),
  );
  expect(status).toMatchObject({
    state: "failed",
    reason: expect.stringMatching(/stopped at row.*sales.xlsx: Summary!A5 uses NOSUCHFUNCTION/),
    usage: { usd: 0 },
  });
  expect(rows.map(({ state }) => state)).toEqual(["failed", expect.not.stringMatching(/failed|succeeded/)]);
});

const NEW_NOTE = [key("ctrl+alt+c"), type("Checked"), key("Escape")];
const LOST_THREADS = /sales.xlsx cannot be saved whole.*the comment threads on the sheet Data/;

test("a save that cannot keep something fails the task, by name", async () => {
  const { status } = await office.rig.run(taskOn(), watched([[...NEW_NOTE, key("ctrl+s")], finish()]));
  expect(status).toMatchObject({ state: "failed", reason: expect.stringMatching(LOST_THREADS) });
});

test("a batch's rows all end up in the table, and one that would damage the workbook leaves nothing in it", async () => {
  const note = [{ press: "ctrl+alt+c" }, { type: "Checked" }, { press: "Escape" }];
  const typing = { type: "2026-12-28\t'{{ customer }}\tSouth\t{{ qty }}\t2\n" };
  const steps = [TO_NEW_ROW, typing, { if: "qty == '7'", steps: note }, SAVE];
  const task = {
    ...taskOn(),
    table: { key: "customer" },
    routine: { parts: [{ name: "Add the sale", steps }] },
  };
  const rows = [7, 1, 2].map((qty) => ({ customer: `0040${qty}`, qty }));
  const ended = await office.run(task, tableOf(rows));

  expect(ended.states).toBe("failed succeeded succeeded");
  expect(ended.rows[0].reason).toMatch(LOST_THREADS);
  const book = await returned(ended.batch);
  expect(
    shown(book, "Data")
      .slice(4)
      .map((row) => `${row[1]} ${row[5]}`),
  ).toEqual(["00401 2.00 €", "00402 4.00 €"]);
  expect(shown(book, "Summary")[3]).toEqual(["Total", "172.26 €"]);
  expect(changedParts(sales(), book)).toEqual(GROWN);
});
