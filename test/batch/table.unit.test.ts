import { describe, expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { readTable } from "../../tables/read.js";
import { resultsCsv } from "../../tables/results.js";
import { InputError } from "../../task/errors.js";
import { fileOf } from "./office.js";
import { workbook } from "./workbook.js";

const TASK = { name: "enter", goal: "Enter {{number}} from {{vendor}} for {{net amount}}." };
const HEADER = "number,vendor,net amount\n";
const WANTED = [
  { number: "007", vendor: "Müller €", "net amount": "1,50" },
  { number: "A-2", vendor: 'The "Best"; Inc.', "net amount": "-2" },
];
const LINES = ["number;vendor;net amount", "007;Müller €;1,50", 'A-2;"The ""Best""; Inc.";-2'];

const read = (content, options = {}, task = TASK) => readTable(task, fileOf("t", content), options);
const values = async (...args) => (await read(...args)).rows.map((row) => row.values);

const COLUMNS = ["number", "vendor", "net amount"];

describe("a CSV file gives the same rows", () => {
  test.each([
    ["with CR LF and a byte order mark", `\ufeff${LINES.join("\r\n")}\r\n`],
    ["with CR alone", LINES.join("\r")],
    ["with mixed line ends and empty rows", `${LINES[0]}\n\n${LINES[1]}\r\n;;\r\n${LINES[2]}\n \n`],
    ["under a title", ["sep=;", 'Invoices, "March"', "", ...LINES].join("\n")],
    ["with names in another case", ["NUMBER; Vendor ;Net_Amount", ...LINES.slice(1)].join("\n")],
    [
      "with spaces after its separators",
      'number, vendor, net amount\n007, Müller €, "1,50"\nA-2, "The ""Best""; Inc.", -2',
    ],
    [
      "as Excel's Unicode text",
      iconv.encode(stringify(WANTED, { header: true, delimiter: "\t" }), "utf-16le", { addBOM: true }),
    ],
    ["in big-endian UTF-16", iconv.encode(LINES.join("\n"), "utf-16be", { addBOM: true })],
  ])("%s", async (_, content) => {
    expect(await values(content)).toEqual(WANTED);
  });

  test("in Windows-1252 once that is named, and until then an error that names the flag", async () => {
    const bytes = iconv.encode(LINES.join("\n"), "windows-1252");
    await expect(read(bytes)).rejects.toThrow(/Line 2 is not utf-8 .* --encoding windows-1252/);
    expect(await values(bytes, { encoding: "windows-1252" })).toEqual(WANTED);
  });

  test("whatever its cells hold, under any separator", async () => {
    const cell = fc
      .string({ unit: fc.constantFrom(...Array.from("a0 ,;|\t\"\n'ü😎=")) })
      .filter((text) => text.trim() !== "");
    const rows = fc.array(fc.record({ vendor: cell, "net amount": cell }), { minLength: 1, maxLength: 5 });
    const property = fc.asyncProperty(
      rows,
      fc.constantFrom(",", ";", "\t", "|"),
      async (cells, delimiter) => {
        const written = cells.map((row, index) => ({ number: String(index), ...row }));
        expect(await values(stringify(written, { header: true, delimiter }))).toEqual(written);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("a workbook", () => {
  test("gives numbers and dates as they are displayed", async () => {
    const rows = [
      [
        { t: "n", v: 7, z: "000" },
        { t: "n", v: 46_389, z: "dd.mm.yyyy" },
        { t: "n", v: 1480.5, z: "#,##0.00_)" },
      ],
      [
        { t: "n", v: 4_006_381_333_931 },
        { t: "n", v: 46_389, z: "m/d/yy" },
        { t: "n", v: 0.1 + 0.2, f: "0.1+0.2" },
      ],
    ];
    expect(
      (await values(workbook({ Notes: [["Hello"]], March: [["Invoices"], [], COLUMNS, ...rows] }))).map(
        Object.values,
      ),
    ).toEqual([
      ["007", "02.01.2027", "1,480.50"],
      ["4006381333931", "2027-01-02", "0.3"],
    ]);
  });

  test("counts its dates from 1904 where it says so", async () => {
    const book = workbook(
      { A: [COLUMNS, ["1", { t: "n", v: 44_927, z: "yyyy-mm-dd" }, "2"]] },
      { date1904: true },
    );
    expect(await values(book)).toMatchObject([{ vendor: "2027-01-02" }]);
  });

  test("with two sheets that fit needs --sheet", async () => {
    const book = workbook({ March: [COLUMNS, ["1", "a", "2"]], April: [COLUMNS, ["3", "b", "4"]] });
    await expect(read(book)).rejects.toThrow(
      '"March", "April" all have the task\'s columns. Choose one with --sheet.',
    );
    expect(await values(book, { sheet: "april" })).toMatchObject([{ number: "3" }]);
  });
});

test.each([
  [
    "a missing column",
    "Title\nnumber,vendr,net amount\n1,a,2",
    {},
    /row 2 .* no column "vendor". Did you mean "vendr"/,
  ],
  ["an empty cell", `${HEADER}1,"a\nb",2\n\n2, ,3`, {}, /Row 4 has an empty "vendor"/],
  [
    "a duplicate key",
    `${HEADER}1,a,2\n2,a,2\n1 ,b,3`,
    { key: "Number" },
    /Row 4 has the duplicate key "1", as row 2/,
  ],
  ["a duplicate row", `${HEADER}1,a,2\n1,a,2`, {}, /Row 3 is a duplicate of row 2/],
  ["a decimal comma without quotes", `${HEADER}1,a,2,50`, {}, /Row 2 has more cells than the header/],
  ["a quotation that is not closed", `${HEADER}1,a,2\n2,"b,3\n3,c,4`, {}, /Row 3 has a quotation mark/],
  ["a second header", `${HEADER}1,a,2\n${HEADER}`, {}, /Row 3 repeats the header/],
  ["two columns of one name", "number,vendor,Vendor,net amount\n1,a,b,2", {}, /two columns "vendor"/],
  ["a cell that names a secret", `${HEADER}1,{{secret:password}},2`, {}, /Row 2 names a secret/],
  ["an error in a cell", workbook({ A: [COLUMNS, ["1", "a", { t: "e", v: 7 }]] }), {}, /Row 2 .* #DIV\/0!/],
  [
    "a formula that was never computed",
    workbook({ A: [COLUMNS, ["1", "a", { t: "n", f: "1+1" }]] }),
    {},
    /Row 2 .* formula/,
  ],
  [
    "a workbook that is cut off",
    workbook({ A: [COLUMNS] }).subarray(0, 200),
    {},
    /cannot be read as a workbook/,
  ],
  ["a number that has lost digits", workbook({ A: [COLUMNS, [1e18, "a", "2"]] }), {}, /Row 2 .* lost digits/],
  ["UTF-16 without a mark", iconv.encode(`${HEADER}1,a,2`, "utf-16le"), {}, /--encoding utf-16le/],
  ["a header alone", HEADER, {}, /no rows/],
  ["an empty file", "", {}, /empty/],
  ["an unknown key column", `${HEADER}1,a,2`, { key: "id" }, /--key takes a column's name/],
  ["an unknown key to redo", `${HEADER}1,a,2`, { key: "number", redo: ["2"] }, /--redo: no row/],
  ["an input that nothing uses", `${HEADER}1,a,2`, { inputs: { vendro: "b" } }, /uses the input "vendro"/],
  ["too many lanes", `${HEADER}1,a,2`, { parallel: 33 }, /--parallel/],
  ["too many rows", HEADER + "1,a,2\n".repeat(200_051), {}, /over 200000 rows/],
])("%s is refused with its cause", async (_, content, options, message) => {
  const error = await read(content, options).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a default of the task file never stands in for a column, though --input does and an empty default allows empty cells", async () => {
  const task = { ...TASK, inputs: { vendor: "Acme", "net amount": "" } };
  await expect(read("number,net amount\n1,", {}, task)).rejects.toThrow("--input vendor=");
  const { spec, rows } = await read("number,net amount\n1,", { inputs: { vendor: "Zed" } }, task);
  expect([spec.inputs, rows[0]!.values]).toEqual([{ vendor: "Zed" }, { number: "1", "net amount": "" }]);
});

test("a column that only a run check reads is an input too", async () => {
  const task = {
    name: "n",
    goal: "{{number}}",
    checks: [{ run: 'test "${INPUT_NET_AMOUNT}$INPUT_NUMBER"' }],
  };
  expect(await values(`${HEADER}1,a,2`, {}, task)).toEqual([{ number: "1", net_amount: "2" }]);
});

test("--parallel is refused where every row works in one file", async () => {
  const task = { ...TASK, files: ["book.xlsx"], open: "book.xlsx" };
  await expect(read(`${HEADER}1,a,2`, { parallel: 2 }, task)).rejects.toThrow("its own book.xlsx");
});

test("a row's id outlasts a new order, new columns and a reworded goal, but not another task name", async () => {
  const ids = async (...args) => (await read(...args)).rows.map(({ id }) => id);
  const [first, second] = await ids(`${HEADER}1,é,2\n3,b,4`);
  const reworded = { ...TASK, goal: "Pay {{net amount}} to {{vendor}} on {{number}}." };
  expect(await ids("note;Net amount;vendor;number\nx;4;b;3\ny;2;e\u0301;1", {}, reworded)).toEqual([
    second,
    first,
  ]);
  expect(await ids(`${HEADER}1,é,2`, {}, { ...TASK, name: "Enter" })).not.toEqual([first]);
});

describe("a row's marks", () => {
  const marks = async (rows: string, check: object, options = {}, goal = TASK.goal) =>
    (await read(HEADER + rows, options, { ...TASK, goal, checks: [check] })).rows.map((row) => row.marks);
  const list = { http: "https://erp.example.com/list?q={{number}}", contains: "No. {{number}}" };

  test("leave out a value that repeats, or is part of another row's", async () => {
    expect(await marks("A-1,a,2\nA-17,a,2", list)).toEqual([[], ["number"]]);
  });

  test.each([
    { http: "https://erp.example.com/{{number}}" },
    { ...list, contains: "{{number}}" },
    { lookUp: { steps: [], table: { css: "table" }, where: { column: "No", is: "{{ number }}" } } },
  ])("have such a part where a check matches whole values: %j", async (check) => {
    expect(await marks("A-1,a,2\nA-17,a,2", check)).toEqual([["number"], ["number"]]);
  });

  test("are the key's columns, although neither is unique", async () => {
    expect(await marks("1,a,2\n1,b,3\n2,a,4", list, { key: ["vendor", "number"] })).toEqual(
      Array(3).fill(["number", "vendor"]),
    );
  });

  test("are never just a part of the key that other rows have too", async () => {
    const key = ["vendor", "number"];
    expect(await marks("1,a,2\n17,a,3", list, { key })).toEqual([[], ["number", "vendor"]]);
    expect(await marks("1,a,2\n2,a,2", { run: "true" }, { key }, "Pay {{vendor}}.")).toEqual([[], []]);
  });
});

test("the results have a column for each field of the output, and leave a negative number as it is", async () => {
  const row = { row: 2, key: "1", state: "succeeded", usd: 0, values: { total: "-12.50" } };
  const rows = [
    { ...row, output: { reference: "R-1", total: -3, state: ["a"] } },
    { ...row, output: null },
  ];
  let text = "";
  for await (const piece of resultsCsv(
    { columns: ["total"], outputs: ["reference", "total", "state"] },
    rows,
  ))
    text += piece;
  expect(parse(text, { bom: true, columns: true })).toMatchObject([
    { state: "succeeded", total: "-12.50", reference: "R-1", "output total": "-3", "output state": '["a"]' },
    { reference: "", "output total": "" },
  ]);
});

test("no cell of the results is a formula, also to a spreadsheet that splits at semicolons", async () => {
  const row = {
    row: 2,
    key: "=1+1",
    state: "failed",
    by: null,
    reason: "@SUM(A1)",
    task: "-1+A1",
    output: null,
    usd: 0,
  };
  let text = "";
  for await (const piece of resultsCsv({ columns: ["note"], outputs: [] }, [
    { ...row, values: { note: "a;=cmd|x" } },
  ]))
    text += piece;
  expect(parse(text, { bom: true, columns: true })).toMatchObject([
    { key: "'=1+1", reason: "'@SUM(A1)", task: "'-1+A1" },
  ]);
  expect(
    parse(text, { bom: true, delimiter: ";", relax_quotes: true, relax_column_count: true })
      .flat()
      .filter((cell) => /^[=+@-]/.test(cell)),
  ).toEqual([]);
});
