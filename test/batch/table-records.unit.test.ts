import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { LRUCache } from "lru-cache";
import { BatchStore } from "../../store/batches.js";
import { Blobs } from "../../store/blobs.js";
import { stageBatch } from "../../store/staging.js";
import { readTable } from "../../tables/read.js";
import { InputError } from "../../task/errors.js";
import { FILE_LIMITS } from "../../task/files.js";
import { fileOf } from "./office.js";

const TABLE = {
  key: ["supplier", "number"],
  lines: ["account", "amount"],
  types: { total: "number", amount: "number" },
};
const TASK = { name: "enter", goal: "Enter {{number}} from {{supplier}} with {{lines}}.", table: TABLE };
const HEADER = "Number,Supplier,Total,Account,Amount\n";

const read = (rows: string, task: object = TASK, options = {}, uses = []) =>
  readTable(task, fileOf("t", HEADER + rows), options, uses);

async function expectRefusal(reading: Promise<unknown>, message: RegExp) {
  const error = await reading.catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("\n");
}

describe("a row's id", () => {
  const plain = { name: "enter", goal: "Enter {{supplier}} for {{total}}." };
  const idOf = async (...args) => (await read("7,Acme,80.00,Rent,80.00", ...args)).rows[0]!.id;

  test("is what earlier releases stored, also once the task has types and a routine", async () => {
    const typed = { ...plain, table: { types: { number: "number", total: "number" } } };
    const uses = [{ name: "account", inLine: false, place: "r.yaml:1" }];
    for (const args of [
      [plain, {}],
      [typed, { key: [] }, uses],
    ])
      expect(await idOf(...args)).toBe("row:enter-32dd52e280deac71a058");
    for (const task of [plain, typed])
      expect(await idOf(task, { key: "Number" })).toBe("row:enter-89549ea17a06c0ff3443");
  });

  test("does not depend on how the key's columns are named, and --key overrides the task's", async () => {
    const id = await idOf(TASK);
    expect(await idOf(TASK, { key: ["NUMBER", "Supplier"] })).toBe(id);
    expect(await idOf(TASK, { key: [] })).toBe(id);
    expect(await idOf(TASK, { key: "number" })).not.toBe(id);
    const spaced = async (space: string) => (await read(`7,Acme${space}Inc,80,Rent,80`)).rows[0]!.id;
    expect(await spaced("\u00a0")).toBe(await spaced(" "));
    const alone = fileOf("t", "Number,Total,Account,Amount\n7,80,Rent,80");
    expect((await readTable(TASK, alone, { inputs: { supplier: "Acme" } })).rows[0]!.id).toBe(id);
  });
});

describe("rows that share a key", () => {
  test.each([
    ["that repeat its cells", "1,Acme,30.00,Rent,10\n1,Acme,30,Tax,20\n1,Zed,5,Rent,5"],
    ["that are apart", "1,Acme,30.00,Rent,10\n1,Zed,5,Rent,5\n1,Acme,30.00,Tax,20"],
    ["that repeat only its key", "1,Acme,30.00,Rent,10\n1,Zed,5,Rent,5\n1,Acme,,Tax,20"],
    ["that repeat a part of its key", "1,Acme,30.00,Rent,10\n1,,,Tax,20\n1,Zed,5,Rent,5"],
    ["that repeat nothing", "1,Acme,30.00,Rent,10\n,,,Tax,20\n1,Zed,5,Rent,5"],
  ])("are one record, with lines %s", async (_, rows) => {
    expect(await read(rows)).toMatchObject({
      columns: ["number", "supplier", "total"],
      key: ["supplier", "number"],
      types: { total: "number", amount: "number" },
      rows: [
        {
          row: 2,
          key: "Acme | 1",
          values: { total: "30.00" },
          lines: [
            { account: "Rent", amount: "10" },
            { account: "Tax", amount: "20" },
          ],
        },
        { key: "Zed | 1", lines: [{ account: "Rent", amount: "5" }] },
      ],
    });
  });

  test.each([
    ["contradicts the first", "1,Acme,31,Tax,20", /Row 3 has "31" in "total", but row 2 .* has "30"/],
    ["has a total but no key", ",,30,Tax,20", /Row 3 has an empty "number"/],
    ["has a part of another key", "2,,,Tax,20", /Row 3 has an empty "supplier"/],
    ["has no key and follows an empty row", "\n,,,Tax,20", /Row 4 has an empty "number"/],
    ["is a sum that does not add up", ",,,Total,11", /Row 3 \(Total, 11\) looks like a total/],
    ["lacks a line's cell", ",,,Tax,", /Row 3 has an empty "amount"/],
  ])("are refused where one %s", (_, row, message) =>
    expectRefusal(read(`1,Acme,30,Rent,10\n${row}`), message),
  );

  test("may have empty cells in a line's column whose default is empty", async () => {
    const { rows } = await read("1,Acme,30,,10", { ...TASK, inputs: { account: "" } });
    expect(rows[0]!.lines).toEqual([{ account: "", amount: "10" }]);
  });

  test.each([
    [{ table: { lines: "amount" } }, /table.lines needs a key/],
    [{ goal: "Enter {{Amount}}." }, /uses \{\{Amount\}\}, which has a value for each line/],
    [{ table: { ...TABLE, key: "account" } }, /both the key and table.lines/],
    [
      { table: { ...TABLE, types: { totl: "number" } } },
      /no column "totl". Did you mean "Total"\? table.types/,
    ],
  ])("are refused for a task with %j", (change, message) =>
    expectRefusal(read("1,Acme,30,Rent,10", { ...TASK, ...change }), message),
  );
});

describe("the columns that a routine names", () => {
  const use = (name: string, inLine = false) => ({ name, inLine, place: "r.yaml:12" });

  test("are read under the names that it has for them, unless --input gives them", async () => {
    const task = { name: "n", goal: "{{net amount}}", table: { key: "id", lines: "Unit Price" } };
    const file = fileOf("t", "Id,Net Amount,Unit Price,Note\n1,2,3,x");
    const uses = [use("net_amount"), use("note"), use("cost_centre"), use("lines"), use("unit_price", true)];
    expect(await readTable(task, file, { inputs: { "Cost centre": "9" } }, uses)).toMatchObject({
      spec: { inputs: { cost_centre: "9" } },
      rows: [{ values: { "net amount": "2", net_amount: "2", note: "x" }, lines: [{ unit_price: "3" }] }],
    });
  });

  test.each([
    [use("suplier"), /^r.yaml:12: .* no column "suplier". Did you mean "Supplier"/],
    [use("amont", true), /^r.yaml:12: line.amont is not among table.lines. Did you mean "amount"/],
    [use("amount"), /^r.yaml:12: .* Write line.amount/],
  ])("are refused at their place: %j", (wrong, message) =>
    expectRefusal(read("1,Acme,30,Rent,10", TASK, {}, [wrong]), message),
  );
});

describe("a file column", () => {
  const task = {
    name: "n",
    goal: "Attach {{lines}}.",
    table: { key: "id", lines: "pdf", types: { pdf: "file" } },
  };

  function tableWithFiles(rows: string): string {
    const table = fileOf("t.csv", `id,pdf\n${rows}`);
    for (const path of ["in/a.pdf", "in/b.pdf", "old/a.pdf", "huge.pdf", ".keys/a.pdf"].map((name) =>
      join(dirname(table), name),
    )) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, path.slice(-8));
    }
    symlinkSync(dirname(fileOf("private.pdf", "private")), join(dirname(table), "link"));
    truncateSync(join(dirname(table), "huge.pdf"), FILE_LIMITS.fileBytes + 1);
    return table;
  }

  test("gives each row its own files, which are stored once and without their local paths", async () => {
    const path = tableWithFiles("1,in/a.pdf\n1,in\\b.pdf\n1,./in/a.pdf\n2,in/a.pdf\n3,old/a.pdf");
    const written: [string, Buffer][] = [];
    const bucket = { put: async (key: string, bytes: Uint8Array) => written.push([key, Buffer.from(bytes)]) };
    const blobs = new Blobs(bucket, "", new LRUCache({ maxSize: 2 ** 20 }));
    const store = { blobs, batch: new BatchStore(bucket, "", blobs) };
    const { table } = await stageBatch(store, await readTable(task, path, {}));
    const rows = await store.batch.rows(await store.batch.table(table), 0);

    expect(rows[0]!.lines).toEqual([{ pdf: "a.pdf" }, { pdf: "b.pdf" }, { pdf: "a.pdf" }]);
    expect(rows.map(({ files }) => files!.map((file) => file.path))).toEqual([
      ["a.pdf", "b.pdf"],
      ["a.pdf"],
      ["a.pdf"],
    ]);
    expect(String(await store.blobs.get(rows[2]!.files![0]!.hash))).toBe("ld/a.pdf");
    expect(new Set(written.map(([key]) => key)).size).toBe(written.length);
    expect(written.join()).not.toContain(dirname(path));
  });

  test.each([
    ["1,in/c.pdf", [], /Row 2 names the file "in\/c.pdf", which does not exist/],
    ["1,in/../../private.pdf", [], /Row 2 .* outside the table's folder/],
    ["1,link/private.pdf", [], /Row 2 .* outside the table's folder/],
    ["1,.keys/a.pdf", [], /Row 2 .* hidden folder/],
    ["1,in", [], /Row 2 .* is a folder/],
    ["1,huge.pdf", [], /Row 2 .* over the limit of 256 MB/],
    ["1,C:\\in\\a.pdf", [], /Row 2 .* not a path relative to the table/],
    ["1,in/a.pdf\n1,old/a.pdf", [], /Row 3 .* same name as another file/],
    ["1,in/a.pdf", ["forms/a.pdf"], /Row 2 .* same name as one of the task's "files"/],
  ])("refuses %j", (rows, files, message) =>
    expectRefusal(readTable({ ...task, files }, tableWithFiles(rows), {}), message),
  );
});
