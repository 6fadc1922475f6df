import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { hashOf } from "../../store/blobs.js";
import {
  changedColumns,
  Fingerprint,
  findTwins,
  fingerprintOf,
  hashValues,
} from "../../tables/fingerprints.js";
import { readTable } from "../../tables/read.js";
import { fileOf } from "./office.js";

const read = (rows: string, { name = "enter", ...table } = {}) =>
  readTable(
    { name, goal: "{{vendor}} {{number}} {{amount}}", table },
    fileOf("t", `number;vendor;amount\n${rows}`),
    {},
  );

describe("a row that was done", () => {
  const changed = (before: object, now: object) =>
    changedColumns({ values: {}, ...now }, hashValues({ values: {}, ...before }));

  test("has the hashes that earlier releases stored", () => {
    expect(hashValues({ values: { a: " e\u0301\r\nx " } })).toEqual({ a: hashOf("é\nx") });
  });

  test.each([
    ["99.00", "99", []],
    ["99.5", "99.50", []],
    ["1,250.00", "1250", []],
    ["1.250,50", "1250.5", []],
    ["(12.00)", "-12", []],
    ["008", "8", ["a"]],
    ["1.250", "1250", ["a"]],
    ["12", "-12", ["a"]],
    ["99", "990", ["a"]],
  ])("with %s saved again as %s, or the reverse, has changed in %j", (one, other, columns) => {
    expect(changed({ values: { a: one } }, { values: { a: other, b: "new" } })).toEqual(columns);
    expect(changed({ values: { a: other } }, { values: { a: one } })).toEqual(columns);
  });

  test("has not changed when a column gets a type", () => {
    expect(
      changed({ values: { a: "3 Dec 26" } }, { values: { a: "2026-12-03" }, written: { a: "3 Dec 26" } }),
    ).toEqual([]);
    expect(
      changed({ lines: [{ a: "1,250.00", b: "3.12.2026" }] }, { lines: [{ a: "1250", b: "2026-12-03" }] }),
    ).toEqual([]);
  });

  test("has changed when its lines have, but not by their order", () => {
    const lines = [{ a: "1" }, { a: "2" }];
    expect(changed({ lines }, { lines: lines.toReversed() })).toEqual([]);
    expect(changed({ lines }, { lines: [...lines, { a: "2" }] })).toEqual(["lines"]);
  });
});

async function twins(before: Parameters<typeof read>, now: Parameters<typeof read>) {
  const [earlier, table] = [await read(...before), await read(...now)];
  const prints = earlier.rows.map((row) => Fingerprint.parse(fingerprintOf(row, earlier)));
  expect(JSON.stringify(prints)).not.toContain("Acme");
  return findTwins(table.rows, prints, table.key.length > 0).map(({ row, twin, differs }) => [
    row.row,
    earlier.rows.find(({ id }) => id === twin)!.row,
    differs,
  ]);
}

const KEYED = { key: "number" };

test.each([
  ["the task is renamed", ["A;Acme;5", KEYED], ["A;Acme;5", { ...KEYED, name: "new" }], undefined],
  ["the key is forgotten", ["A;Acme;5", KEYED], ["A;ACME;5.00"], undefined],
  ["008 is saved again as 8", ["008;Acme;5", KEYED], ["8;Acme;5", KEYED], undefined],
  ["an amount is corrected", ["A-1;Acme;5.10"], ["A-1;Acme;5.20"], "amount"],
  ["a whole amount is corrected", ["1001;Acme;100"], ["1001;Acme;120"], "amount"],
  ["the key is forgotten and an amount corrected", ["A;Acme;5", KEYED], ["A;Acme;6"], "amount"],
])("a row has a twin when %s", async (_, before, now, differs) => {
  expect(await twins(before, now)).toEqual([[2, 2, differs]]);
});

test.each([
  ["next month's rent", ["R-1;Unit 4;4800"], ["R-2;Unit 4;4800"]],
  ["next month's rent under a key", ["1;Acme;48.00", KEYED], ["2;Acme;48.00", KEYED]],
  ["a row that agrees in no identifier", ["A;Acme;4800"], ["B;Acme;4800"]],
  ["a row beside the one that it is like", ["A-1;Acme;5"], ["A-1;Acme;5\nA-1;Acme;6"]],
  ["a row whose number several had", ["7;Acme;5\n7;Zed;6"], ["7;Acme;8"]],
  [
    "another supplier's invoice of that number",
    ["7;Acme;5", KEYED],
    ["7;Zed;5", { key: ["vendor", "number"] }],
  ],
  ["a row that differs in two columns", ["A-1;Acme;5"], ["A-1;Zed;6"]],
])("%s has no twin", async (_, before, now) => {
  expect(await twins(before, now)).toEqual([]);
});

test("of any table, just the rows that were respelled or corrected are twins, and never those with a new number", async () => {
  const row = fc.tuple(
    fc.constantFrom("Acme", "Unit 4"),
    fc.integer({ min: 1, max: 3 }),
    fc.constantFrom("same", "respelled", "corrected", "next"),
  );
  const property = fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 8 }), async (rows) => {
    const before = rows.map(([vendor, amount], index) => `00${index};${vendor};${amount}.00`);
    const now = rows.map(
      ([vendor, amount, change], index) =>
        ({
          same: before[index],
          respelled: `${index};${vendor.toUpperCase()};${amount}`,
          corrected: `00${index};${vendor};${amount}.50`,
          next: `10${index};${vendor};${amount}.00`,
        })[change],
    );
    expect(await twins([before.join("\n")], [now.join("\n")])).toEqual(
      rows.flatMap(([, , change], index) =>
        change === "same" || change === "next"
          ? []
          : [[index + 2, index + 2, change === "corrected" ? "amount" : undefined]],
      ),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
