import { describe, expect, test } from "@jest/globals";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { readTable } from "../../tables/read.js";
import { InputError } from "../../task/errors.js";
import { fileOf } from "./office.js";
import { workbook } from "./workbook.js";

const taskOf = (type: string) => ({
  name: "enter",
  goal: "Enter {{id}} with {{the value}}.",
  table: { key: "id", types: { The_Value: type } },
});
const gridOf = (cells: unknown[]) => [
  ["id", "The value"],
  ...cells.map((cell, index) => [`r${index}`, cell]),
];
const read = (type: string, content, options = {}) => readTable(taskOf(type), fileOf("t", content), options);
const valuesIn = async (type: string, content) =>
  (await read(type, content)).rows.map((row) => row.values["the value"]);
const column = (type: string, cells: string[]) => valuesIn(type, stringify(gridOf(cells)));

test.each([
  [
    "date",
    ["2026-12-03", "2026-12-04T00:00:00Z", "2026-12-05 00:00"],
    ["2026-12-03", "2026-12-04", "2026-12-05"],
  ],
  ["date", ["3.12.26", "04.12.1999"], ["2026-12-03", "1999-12-04"]],
  ["date", ["03/12/2026", "15/12/2026"], ["2026-12-03", "2026-12-15"]],
  ["date", ["3/12/31", "12/15/2026 12:00:00 AM"], ["2031-03-12", "2026-12-15"]],
  ["date", ["03/03/2026"], ["2026-03-03"]],
  ["date", ["03-Dec-26", "3. März 2026", "1er déc. 2026"], ["2026-12-03", "2026-03-03", "2026-12-01"]],
  ["date", ["Sept 3, 2026", "May 1st 2026"], ["2026-09-03", "2026-05-01"]],
  ["date MM/DD/YYYY", ["03/12/2026"], ["2026-03-12"]],
  ["date DD.MM.YYYY", ["03/12/2026"], ["2026-12-03"]],
  [
    "number",
    ["1,250.00", "1,250", "(12.00)", "12.00-", "−3", "-0.0"],
    ["1250.00", "1250", "-12.00", "-12.00", "-3", "0.0"],
  ],
  ["number", ["1.250", "1 250,5 €", "EUR -7,00", "3,00- EUR"], ["1250", "1250.5", "-7.00", "-3.00"]],
  ["number", ["-$5.00", "($1,000.10)", "$ .5", "1,25,000"], ["-5.00", "-1000.10", "0.5", "125000"]],
  ["number", ["CHF 1'250.00", "12345678901234567890.12"], ["1250.00", "12345678901234567890.12"]],
  ["number 1.234,56", ["1.250"], ["1250"]],
  ["number 1,234.56", ["1.250", "$1", "€2"], ["1.250", "1", "2"]],
])("a column of the type %s reads %j", async (type, cells, values) => {
  expect(await column(type, cells)).toEqual(values);
});

test.each([
  ["date", ["01/01/2026", "03/12/2026"], /Row 3 has "03\/12\/2026" .* ambiguous.* "date MM\/DD\/YYYY"/],
  ["date", ["15-12-26"], /ambiguous: it may be 2026-12-15 or 2015-12-26/],
  ["date", ["31.01.2026", "31.02.2026"], /Row 3 has "31.02.2026" .* no date/],
  ["date", ["15/12/2026", "12/15/2026"], /Row 3 .* not spelled like the "15\/12\/2026" of row 2/],
  ["date", ["2026-12-15", "15.12.2026"], /Row 3 .* not spelled like/],
  ["date", ["2026-12-15 23:30"], /no date/],
  ["date", ["3 Dec"], /no date/],
  ["date", ["3 Dec 2026", "Dec 2026"], /Row 3 .* no date/],
  ["date DD/MM/YYYY", ["12/15/2026"], /no date like DD\/MM\/YYYY/],
  ["date soon", ["2026-12-15"], /names no spelling/],
  ["number", ["7", "1.250"], /Row 3 has "1.250" .* ambiguous.* "number 1.234,56"/],
  ["number", ["1.50", "1,50"], /Row 3 .* not spelled like/],
  ["number", ["$1", "€1"], /Row 3 has EUR .* row 2 has USD/],
  ["number 1.234", ["1"], /names no spelling/],
  ...["12.-", "1,2,3", "-", "(-1)", "12.00 CR", "5%", "1.2E+5", "12 34"].map((cell) => [
    "number",
    [cell],
    /no number/,
  ]),
])("a column of the type %s refuses %j", async (type, cells, message) => {
  const error = await column(type, cells).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a row keeps what was written, and --input is read by its type too", async () => {
  const task = {
    name: "n",
    goal: "{{id}} {{total}} {{day}}",
    table: { types: { Total: "number", DAY: "date" } },
  };
  const table = await readTable(task, fileOf("t", "id;total\n1;1,50\n2;3"), { inputs: { day: "3.12.2026" } });
  expect(table).toMatchObject({
    types: { total: "number", day: "date" },
    spec: { inputs: { day: "2026-12-03" } },
  });
  expect(table.rows.map(({ written }) => written)).toEqual([{ total: "1,50" }, undefined]);
});

describe("a workbook's typed cells", () => {
  const book = (...cells: unknown[]) => workbook({ A: gridOf(cells) });

  test("are taken by their value, whatever they display", async () => {
    const numbers = [
      { t: "n", v: 1.255, z: "0.0" },
      { t: "n", v: -1250.5, z: "#,##0.00;(#,##0.00)" },
      { t: "n", v: 0, z: "0;0;" },
    ];
    expect(await valuesIn("number", book(...numbers, 1_234_567_890.75, 0.1 + 0.2, 1e-7))).toEqual([
      "1.255",
      "-1250.50",
      "0",
      "1234567890.75",
      "0.3",
      "0.0000001",
    ]);
    const dates = [
      { t: "n", v: 46_389, z: "dd/mm/yy" },
      { t: "n", v: 46_389.9, z: "mmm yy" },
    ];
    expect(await valuesIn("date", book(...dates))).toEqual(["2027-01-02", "2027-01-02"]);
  });

  test("are refused where they are of the other type, or a day that never was", async () => {
    await expect(read("number", book({ t: "n", v: 46_143, z: "d.m" }))).rejects.toThrow("holds as a date");
    await expect(read("date", book(46_389))).rejects.toThrow("no date");
    await expect(read("date", book({ t: "n", v: 0, z: "yyyy-mm-dd" }))).rejects.toThrow("no date");
  });
});

/** A column may be ambiguous, but it is never misread, and naming its spelling always settles it. */
async function expectRead(type: string, format: string, cells: string[], values: string[]) {
  expect(await column(`${type} ${format}`, cells)).toEqual(values);
  const guessed = await column(type, cells).catch((error) => {
    if (/ambiguous/.test(error.message)) return values;
    throw error;
  });
  expect(guessed).toEqual(values);
}

test("dates in any usual spelling are read as they were meant", async () => {
  const date = fc.date({ min: new Date("1950-01-01"), max: new Date("2049-12-31"), noInvalidDate: true });
  const formats = fc.constantFrom(
    "DD.MM.YYYY",
    "DD.MM.YY",
    "DD/MM/YYYY",
    "MM/DD/YY",
    "MM-DD-YYYY",
    "DD-MM-YY",
    "YYYY-MM-DD",
  );
  const property = fc.asyncProperty(
    fc.array(date, { minLength: 1, maxLength: 3 }),
    formats,
    (dates, format) => {
      const values = dates.map((each) => each.toISOString().slice(0, 10));
      const cells = values.map((iso) =>
        format
          .replace("YYYY", iso.slice(0, 4))
          .replace("YY", iso.slice(2, 4))
          .replace("MM", iso.slice(5, 7))
          .replace("DD", iso.slice(8)),
      );
      return expectRead("date", format, cells, values);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("numbers in any usual spelling are read as they were meant", async () => {
  const number = fc.tuple(
    fc.oneof(fc.bigInt(1n, 9999n), fc.bigInt(1n, 10n ** 20n)),
    fc.stringMatching(/^\d{0,4}$/),
    fc.boolean(),
  );
  const formats = fc.constantFrom("1,234.56", "1.234,56", "1 234,56", "1'234.56");
  const minus = fc.constantFrom("-#", "#-", "(#)", "−# €");
  const property = fc.asyncProperty(
    fc.array(number, { minLength: 1, maxLength: 3 }),
    formats,
    minus,
    (numbers, format, sign) => {
      const values = numbers.map(
        ([whole, decimals, negative]) => `${negative ? "-" : ""}${whole}${decimals && `.${decimals}`}`,
      );
      const cells = numbers.map(([whole, decimals, negative]) =>
        (negative ? sign : "#").replace(
          "#",
          whole.toLocaleString("en-US").replaceAll(",", format[1]!) + (decimals && format[5] + decimals),
        ),
      );
      return expectRead("number", format, cells, values);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
