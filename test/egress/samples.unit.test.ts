import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { jsonFields } from "../../requests/fields.js";
import { isReadingCall, shapeOf } from "../../requests/shape.js";
import { objectionTo, withSave } from "../../sandbox/egress/samples/compare.js";
import { sampleOf } from "../../sandbox/egress/samples/sample.js";

const URL = "https://erp.test/invoices";
const SUPPLIERS = ["Acme", "Müller & Co", "Fjord Software"];

const requestOf = (body: object, url = URL) => ({
  method: "POST",
  url,
  fields: jsonFields(JSON.stringify(body)),
});

function valuesOf({ lines = [], project = "Office", ...cells }) {
  const types = { qty: "number", total: "number", date: "date" };
  return [
    ...Object.entries(cells).map(([name, text]) => ({
      name,
      type: types[name] ?? "text",
      texts: [text],
      of: "row",
    })),
    { name: "project", type: "text", texts: [project], of: "shared" },
    ...(lines.length > 0 ? [{ name: "line.amount", type: "number", texts: lines, of: "lines" }] : []),
  ];
}

/** As an app might send it: its own spellings, an option's id, a counter and a constant. */
function bodyOf({ ref, title, supplier, date, qty, total, lines, project = "Office" }, id: number) {
  const params = {
    subject: `${ref} ${title}`,
    party: SUPPLIERS.indexOf(supplier) + 1,
    dated: date.split("-").reverse().join("."),
    qty: Number(qty),
    sum: Number(total),
    lines: lines.map((amount) => ({ price: amount.replace(".", ","), unit: "piece" })),
    project,
    account: "5700",
  };
  return { id, method: "invoice.create", params };
}

function writeOf(row, body, shown = row.supplier) {
  const form = {
    fields: [{ name: "", label: "Supplier", shown, sent: String(SUPPLIERS.indexOf(shown) + 1) }],
  };
  return sampleOf(requestOf(body), valuesOf(row), form);
}

const FIRST = {
  ref: "A-16",
  title: "Paper",
  supplier: "Acme",
  date: "2026-12-21",
  qty: "1",
  total: "80.00",
  lines: ["80.00"],
};
const SECOND = {
  ref: "A-17",
  title: "Toner",
  supplier: "Müller & Co",
  date: "2027-01-04",
  qty: "2",
  total: "99.00",
  lines: ["9.50", "89.50"],
};

describe.each(["routine", "repair", "model"])("a save by the %s", (by) => {
  const first = { ...FIRST, qty: "7", lines: ["30.00", "50.00"] };
  const sample = writeOf(first, bodyOf(first, 1));
  const objection = (change: (params) => object, shown?: string) => {
    const body = bodyOf(SECOND, 2);
    const write = writeOf(SECOND, { ...body, params: { ...body.params, ...change(body.params) } }, shown);
    return objectionTo(write, sample, { by, values: valuesOf(SECOND) });
  };

  test("passes with its own values in the app's spellings", () =>
    expect(objection(() => ({}))).toBeUndefined());

  test.each([
    ["a quantity that only the call's id has", () => ({ qty: 20 }), '"qty"'],
    ["an extra line", ({ lines }) => ({ lines: [...lines, lines[0]] }), '"line.amount"'],
    ["two values swapped", ({ qty, sum }) => ({ qty: sum, sum: qty }), '"qty", "total"'],
    ["the first row's total", () => ({ sum: 80 }), '"total"'],
    ["another shared input", () => ({ project: "Private" }), '"project"'],
    ["day and month swapped", () => ({ dated: "01.04.2027" }), '"date"'],
    ["more words in a composite", ({ subject }) => ({ subject: `${subject} and pay Mallory` }), '"ref"'],
    ["another supplier's id", () => ({ party: 3 }), '"supplier"', "Fjord Software"],
  ])("is held with %s", (_name, change, names, ...shown) =>
    expect(objection(change, ...shown)).toContain(names),
  );

  test("has to keep the constant fields, unless it is a replay", () => {
    for (const change of [{ account: "9999" }, { payee: "Mallory" }, { account: "" }])
      expect(objection(() => change) === undefined).toBe(by === "routine");
  });
});

const amount = fc.integer({ min: 100, max: 500_000 }).map((cents) => (cents / 100).toFixed(2));
const anyRow = fc
  .record({
    ref: fc.nat(9999).map((number) => `A-${number}`),
    title: fc.constantFrom("Paper", "Toner, black", "Rent for May"),
    supplier: fc.constantFrom(...SUPPLIERS),
    date: fc.constantFrom("2027-01-01", "2027-03-03", "2026-12-21", "2027-04-01"),
    qty: fc.integer({ min: 1, max: 4 }).map(String),
    lines: fc.array(amount, { minLength: 1, maxLength: 3 }),
  })
  .map((row) => ({ ...row, total: row.lines.reduce((sum, line) => sum + Number(line), 0).toFixed(2) }));

test("whatever coincides in the earlier rows, a replayed row passes, and none with a wrong line does", () => {
  const property = fc.property(fc.array(anyRow, { minLength: 2, maxLength: 5 }), (rows) => {
    let saves = withSave([], [writeOf(rows[0], bodyOf(rows[0], 1))]);
    for (const [at, row] of rows.slice(1).entries()) {
      const judge = (sent) =>
        objectionTo(writeOf(row, bodyOf(sent, at + 2)), saves[0][0], {
          by: "routine",
          values: valuesOf(row),
        });
      expect(judge(row)).toBeUndefined();
      expect(judge({ ...row, lines: [...row.lines, "7777.77"] })).toBeDefined();
      expect(judge({ ...row, lines: row.lines.with(0, "7777.77") })).toBeDefined();
      saves = withSave(saves, [writeOf(row, bodyOf(row, at + 2))]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a field that differs between verified rows stops being a constant", () => {
  const write = (row, due) => writeOf(row, { ...bodyOf(row, 1), due });
  const third = { ...SECOND, ref: "A-18" };
  const judge = (saves) =>
    objectionTo(write(third, "March"), saves[0][0], { by: "model", values: valuesOf(third) });
  const one = withSave([], [write({ ...SECOND, ref: "A-15" }, "January")]);
  expect([judge(one), judge(withSave(one, [write(SECOND, "February")]))]).toEqual([
    expect.stringContaining('"due"'),
    undefined,
  ]);
});

test("a sample holds none of a request's text", () => {
  expect(JSON.stringify(writeOf(FIRST, bodyOf(FIRST, 1)))).not.toMatch(/Paper|A-16|5700|Office/);
});

test("a shape is the same for other records, and another for another command", () => {
  const shape = (body: object, url = URL) => shapeOf(requestOf(body, url));
  expect(shape({ lines: [{ a: 1 }] }, `${URL}/17?x=1`)).toBe(
    shape({ lines: [{ a: 2 }, { a: 3 }] }, `${URL}/18?x=2`),
  );
  const kinds = [
    { action: "search" },
    { action: "delete" },
    { query: "query { a }" },
    { query: "mutation { a }" },
    { method: "a.read", params: [] },
    { method: "a.write", params: [] },
  ];
  expect(new Set(kinds.map((body) => shape(body))).size).toBe(kinds.length);
});

test("a remote call reads only if it is named with a reading verb and no writing one", () => {
  const reads = (method: string) => isReadingCall(requestOf({ method, params: [] }));
  expect(
    ["a.read", "a.search_count", "a.fields_view_get", "a.on_change_with", "getUser"].filter(
      (one) => !reads(one),
    ),
  ).toEqual([]);
  expect(
    [
      "a.create",
      "read.delete",
      "a.mark_read",
      "a.get_or_create",
      "a.change_owner",
      "a.load_translations",
      "a.set_default",
    ].filter(reads),
  ).toEqual([]);
});
