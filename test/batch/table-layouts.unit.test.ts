import * as XLSX from "@e965/xlsx";
import { describe, expect, test } from "@jest/globals";
import { readTable } from "../../tables/read.js";
import { InputError } from "../../task/errors.js";
import { fileOf } from "./office.js";
import { edited, uncalculated, workbook } from "./workbook.js";

const TASK = { name: "enter", goal: "Enter {{number}} for {{amount}}." };
const HEADER = ["number", "amount"];
const TOP = [HEADER, ["A-1", 10], ["A-2", 20]];
const CSV = "number,amount\nA-1,10\nA-2,20\n";
const BOTH = ["A-1 10", "A-2 20"];
const SHEET = "worksheets/sheet1.xml";

const read = (content, task: object = TASK) => readTable(task, fileOf("t", content), {});
const entered = async (...args) =>
  (await read(...args)).rows.map(({ values }) => Object.values(values).join(" "));
const sheet = (...rows: unknown[][]) => workbook({ A: rows });
const withRows = (xml: string) => edited(TOP, { [SHEET]: (old) => old.replace("</sheetData>", `${xml}$&`) });
const record = (row: number, rest = "") =>
  `<row r="${row}"><c r="A${row}" t="str"><v>B-${row}</v></c><c r="B${row}"><v>7</v></c>${rest}</row>`;

function merged(ranges: string[], ...rows: unknown[][]) {
  const merges = ranges.map((range) => `<mergeCell ref="${range}"/>`).join("");
  return edited(rows, {
    [SHEET]: (xml) => xml.replace("</sheetData>", `$&<mergeCells>${merges}</mergeCells>`),
  });
}

function excelTable(attributes: string, ...rows: unknown[][]) {
  return edited(rows, {
    "tables/table1.xml": () => `<table displayName="Invoices" ${attributes}/>`,
    "worksheets/_rels/sheet1.xml.rels": () =>
      '<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/table" Target="../tables/table1.xml"/></Relationships>',
  });
}

function savedAs(bookType: XLSX.BookType) {
  return XLSX.write(XLSX.read(sheet(...TOP, ["Total", 30])), { type: "buffer", bookType });
}

test.each([
  ["a total", `${CSV}Total,30`, [4]],
  ["a total's label in the margin", ",number,amount\n,A-1,10\n,A-2,20\nTotal,,30", [4]],
  ["a total in German", "number;amount\nA-1;10\nA-2;20\n;\nSumme:;30,00 €", [5]],
  ["subtotals", "number,amount\nA-1,10\nSubtotal,10\nA-2,20\nSubtotal,20\nGrand Total,30", [3, 5, 6]],
  ["a sum under any label", sheet(...TOP, ["March", { t: "n", v: 30, f: "SUM(B2:B3)" }]), [4]],
  ["an Excel table's totals", excelTable('ref="A1:B4" totalsRowCount="1"', ...TOP, ["All", 2]), [4]],
  ["notes below", `${CSV}\nAll amounts in EUR\nPrepared by Jane`, [5, 6]],
  ["a note below a total", sheet(...TOP, ["Total", 30], [], ["Checked"]), [4, 6]],
  ["notes beside", sheet(HEADER, ["A-1", 10, "call them"], ["A-2", 20], [null, null, null, "Key"]), []],
  ["a longer table beside", "number,amount,,code\nA-1,10,,x\nA-2,20,,y\n,,,z", []],
  ["codes as formulas", 'number,amount\n="A-1",10\n"=""A-2""",20', []],
  [
    "a header of two tiers",
    merged(["A1:A2", "B1:C1"], ["number", "Money"], [null, "amount", "tax"], ...TOP.slice(1)),
    [],
  ],
  [
    "records two rows high",
    merged(["A2:A3", "B2:B3"], [...HEADER, "memo"], ["A-1", 10, "a"], [null, null, "b"], ["A-2", 20]),
    [],
  ],
  ...(["xls", "xlsb", "ods", "xlml"] as const).map((type) => [`the format ${type}`, savedAs(type), [4]]),
])("a table with %s gives only its records", async (_, content, leftOut) => {
  expect(await entered(content)).toEqual(BOTH);
  expect((await read(content)).leftOut.map(({ row }) => row)).toEqual(leftOut);
});

test.each([
  ["an amount that happens to be the sum", `${CSV}A-3,30`],
  ["a supplier whose name begins with Total", `${CSV}Total Fitness,55`],
  ["a supplier named Total", "amount,supplier,number\n10,Acme,A-1\n20,Zed,A-2\n55,Total,A-3"],
  [
    "a running balance",
    sheet([...HEADER, "balance"], ...TOP.slice(1), ["A-3", 5, { t: "n", v: 35, f: "SUM(B2:B4)" }]),
  ],
  ["a row after an empty one", `${CSV}\nA-3,5`],
  ["a row that was added right below an Excel table", excelTable('ref="A1:B3"', ...TOP, ["A-3", 5])],
])("%s is a record", async (_, content) => {
  expect(await entered(content)).toHaveLength(3);
});

test.each([
  ["a total that does not add up", `${CSV}Total,31`, /Row 4 \(Total, 31\) looks like a total/],
  ["such a total above an average", `${CSV}Total,31\nAverage,15`, /Row 4 .* looks like a total/],
  ["a group's total", `${CSV}Acme Total,30\nA-3,5`, /Row 4 .* looks like a total/],
  ["a total without a label", `${CSV},30`, /Row 4 .* looks like a total/],
  ["a row below the total", `${CSV}Total,30\nVAT,6`, /Row 5 \(VAT, 6\) stands below the total in row 4/],
  ["a heading", "number,amount\nNorth\nA-1,10", /Row 2 has only "North" .* heading/],
  ["a record that was only begun", `${CSV}\nA-3`, /Row 5 has only "A-3"/],
  ["a note that fills the columns", `${CSV}\nPrinted:,2027-01-04`, /Row 5 .* looks like a note/],
  ["another table below", `${CSV}\nRegion,Sales\nNorth,7`, /Row 5 .* header of another table/],
  [
    "rows apart from an Excel table",
    excelTable('ref="A1:B3"', ...TOP, [], ["Rate", 19]),
    /below the table "Invoices"/,
  ],
  ["a note without a title", `${CSV}A-3,5,call them`, /Row 4 .* "call them" \(a note needs a title/],
  ["a shifted row under a padded header", "number,amount,\nA-1,10,50,", /Row 2 has more cells/],
  ["one amount for two rows", merged(["B2:B3"], HEADER, ["A-1", 10], ["A-2"]), /Row 3 .* merged with row 2/],
  ["a cell merged sideways", merged(["A3:B3"], ...TOP), /Row 3 .* merged into A3/],
  [
    "one title for two columns",
    merged(["A1:A2", "B1:C1"], HEADER, [null, "net", "tax"], ["A-1", 10, 2]),
    /"amount" in row 1 is the title of several columns/,
  ],
  ["titles down the side", "number,A-1,A-2\namount,10,20", /Transpose it/],
  ["a web page", "<html><table><tr><td>number", /is a web page/],
  ["an error as text", `${CSV}A-3,#N/A`, /Row 4 .* error #N\/A/],
  ["a number that Excel has cut", `${CSV}4.00638E+12,5`, /Row 4 .* lost digits/],
  ["a formula that was stored with 0", uncalculated(), /Row 2 .* result is not in the file/],
  ["an open quotation after empty lines", `${CSV}\n,\n"A-3,5`, /Row 6 has a quotation mark/],
  ["a line without end", `${CSV}A-3${",".repeat(2_000_000)}5`, /Line 4 has over 500000 characters/],
])("%s is refused by name", async (_, content, message) => {
  const error = await read(content).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a merged name holds for each of its rows, and a merged total for the lines of one record", async () => {
  const task = { name: "n", goal: "{{supplier}} {{number}}" };
  const names = merged(["A2:A3"], ["supplier", "number"], ["Acme", "A-1"], [null, "A-2"]);
  expect(await entered(names, task)).toEqual(["Acme A-1", "Acme A-2"]);

  const lines = merged(["A2:A3", "B2:B3"], [...HEADER, "net"], [17, 30, 10], [null, null, 20]);
  expect((await read(lines, { ...TASK, table: { key: "number", lines: "net" } })).rows).toMatchObject([
    { values: { number: "17", amount: "30" }, lines: [{ net: "10" }, { net: "20" }] },
  ]);
});

test("a formula's 0 counts in a workbook that was calculated", async () => {
  expect(await entered(sheet(HEADER, ["A-1", { t: "n", f: "1-1", v: 0 }]))).toEqual(["A-1 0"]);
});

test("a number in the General format keeps all its digits, and its row the id that it had when it was rounded", async () => {
  const [row] = (await read(sheet(HEADER, ["A-1", 1_234_567_890.75]))).rows;
  expect(row.values.amount).toBe("1234567890.75");
  expect(row.id).toBe((await read("number,amount\nA-1,1234567891")).rows[0].id);
});

test("text is read whole from runs, under any prefix and from cells without an address", async () => {
  const runs = "<x:r><x:t>A&amp;</x:t></x:r><x:r><x:t>_x0042_</x:t></x:r><x:rPh><x:t>ei</x:t></x:rPh>";
  const row = `<x:row xmlns:x="x"><x:c t="inlineStr"><x:is>${runs}</x:is></x:c><x:c t="d"><x:v>2027-01-02</x:v></x:c></x:row>`;
  expect(await entered(withRows(row))).toEqual([...BOTH, "A&B 2027-01-02"]);
});

describe("only cells with content count against the limits", () => {
  const rows = (count: number, row: (number: number) => string) =>
    Array.from({ length: count }, (_, index) => row(index + 4)).join("");

  test.each([
    ["two rows far down", () => withRows(record(300_000) + record(300_001)), 4, 300_001],
    [
      "formatting far down",
      () => withRows(rows(250_000, (row) => `<row r="${row}"><c r="A${row}" s="1"/></row>`)),
      2,
      3,
    ],
    [
      "a formatted last column",
      () => withRows(rows(5000, (row) => record(row, `<c r="XFD${row}" s="1"/>`))),
      5002,
      5003,
    ],
    ["a million empty lines", () => `${CSV}${"\n,\r\n".repeat(500_000)}A-3,5`, 3, 1_000_004],
    ["a line of commas", () => `${CSV}${",".repeat(10_000_000)}\nA-3,5`, 3, 5],
    ["padding to the last column", () => CSV.replaceAll("\n", `${",".repeat(16_382)}\n`), 2, 3],
  ])("%s", async (_, content, count, last) => {
    const table = await read(content());
    expect([table.rows.length, table.rows.at(-1).row]).toEqual([count, last]);
  });
});
