import { expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { respell, stemsFrom } from "../../sandbox-image/executor/csv/respell.js";
import { readTable, writeTable } from "../../sandbox-image/executor/csv/table.js";

function mend(saved: string, original: string) {
  const mended = respell(readTable(Buffer.from(saved), ","), readTable(Buffer.from(original), ","));
  return writeTable(mended).toString();
}

test.each([
  ["one column\n1\n", ","],
  ["", ","],
  ["1,5;2,5\n3,5;4,5\n", ";"],
  ["a,b\nx;y;z,2\n", ","],
  ["Statement, May\n\na\tb\n1\t2\n", "\t"],
  ['a|b\n"never closed|2\n', "|"],
])("%j is parted by %j", (text, separator) => {
  expect(readTable(Buffer.from(text)).separator).toBe(separator);
});

test("any file is put together again as it was", () => {
  const bytes = fc.array(fc.constantFrom(...Buffer.from('a1,;|\t"\r\né'))).map((list) => Buffer.from(list));
  fc.assert(
    fc.property(bytes, (file) => expect(writeTable(readTable(file))).toEqual(file)),
    { seed: 1, numRuns: 1000 },
  );
});

const ORIGINAL = "Id,Count,Sum\nA,3,5.00\nB,5,1.10\nC,7,1.1\n";

test.each([
  ["an edit", "Id,Count,Sum\nA,5,5\nB,5,2.5\nC,7,1.1\n", "Id,Count,Sum\nA,5,5.00\nB,5,2.5\nC,7,1.1\n"],
  ["a sort", "Id,Count,Sum\nC,7,1.1\nB,5,1.1\nA,3,5\n", "Id,Count,Sum\nC,7,1.1\nB,5,1.10\nA,3,5.00\n"],
  ["a new and a deleted row", "Id,Count,Sum\nD,9,5\nB,5,1.1\n", "Id,Count,Sum\nD,9,5\nB,5,1.10\n"],
  ["a new column", "Id,Count,Due,Sum\nA,3,5,5\nB,5,,1.1\n", "Id,Count,Due,Sum\nA,3,5,5.00\nB,5,,1.10\n"],
  ["a number format", "Id,Count,Sum\nA,3.0,5.0\nB,5.0,1.1\n", "Id,Count,Sum\nA,3.0,5.0\nB,5.0,1.10\n"],
])("after %s, only the untouched cells get their old spelling", (_name, saved, mended) => {
  expect(mend(saved, ORIGINAL)).toBe(mended);
});

test("filling in empty columns leaves the others as they were", () => {
  expect(mend("Sum,Id,State\n5,17,done\n", "Sum,Id,State\r\n5.00,,\r\n")).toBe(
    "Sum,Id,State\r\n5.00,17,done\r\n",
  );
});

test("a table under a new name is known by its headings", () => {
  const [original, ...saved] = [ORIGINAL, "Id,Sum,Due\n", "Name,Count\n"].map((text) =>
    readTable(Buffer.from(text)),
  );
  expect(saved.map((table) => stemsFrom(table, original))).toEqual([true, false]);
});

test("no cell changes its value, whatever the two tables hold", () => {
  const cell = fc.constantFrom("", "a", "5", "5.00", " 5", "1,200", "1200", 'x"y', "x\ny", "x,y");
  const table = fc.array(fc.array(cell, { minLength: 3, maxLength: 3 }), { minLength: 1, maxLength: 5 });
  const values = (text: string) =>
    parse(text).map((row) => row.map((field) => Number(field.replace(",", "")) || field));
  fc.assert(
    fc.property(table, table, fc.boolean(), (kept, added, quoted) => {
      const saved = stringify([...added, ...kept].map((row) => row.map((field) => Number(field) || field)));
      expect(values(mend(saved, stringify(kept, { quoted })))).toEqual(values(saved));
    }),
    { seed: 1, numRuns: 500 },
  );
});
