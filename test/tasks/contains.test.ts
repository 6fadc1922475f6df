import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { outcomeOf } from "../../activities/http-check.js";

const http = "http://erp.test/invoices";
const check = (body: string, contains: string[], key?: string[]) =>
  outcomeOf({ status: 200, url: http, body }, { http, contains }, key);
const holds = (body: string, text: string) => check(body, [text]).kind === "passed";

test.each([
  ["99.00", '{"amount":"199.00"}'],
  ["99", "<td>99.50</td>"],
  ["50", "<td>99.50</td>"],
  ["99", "<td>990</td>"],
  ["99.5", "<td>99.55</td>"],
  ["A-1", "<li>A-17</li>"],
  ["1.5", "<td>125</td>"],
  ["99.00", '{"amount":-99.00}'],
  ["99.00", "<td>-£99.00</td>"],
  ["$99.00", "<td>-$99.00</td>"],
  ["99", "<td>99.00-</td>"],
  ["250.00", "Total: 1,250.00, paid"],
  ["250.00", '7,"1,250.00",x'],
  ["250.00", "<td>1'250.00</td>"],
  ["99", "7;99,50;x"],
  ["1", "<td>1,000</td>"],
  ["1,25", "<td>1,250</td>"],
  ["1,250", "[1,250]"],
  ["1.000", '{"amount":1}'],
  ["12.00", '{"due":"2027-01-12"}'],
  ["9007199254740992", "[9007199254740993]"],
  ["114", "DT-114"],
  ["114", "114/2"],
  ["114", "0114"],
  ["0017", "INV-0017"],
  ["12", "at 12:30"],
  ["12.00", '{"id":12}'],
  ["12.00", '{"vendorId":12}'],
  ["12.00", "id,amount\n12,80.00"],
  ["12.00", "Due on 12 May"],
  ["12.00", "(12.00)"],
  ["12.00", "($12.00)"],
  ["12.00", "-12.00"],
  ["12.00", "EUR-12.00"],
  ["-12.00", "12.00"],
  ["$12.00", "12.00 €"],
  ["250.00", "1 250.00"],
  ["1.25", "1.250 €"],
  ["99", "99.000"],
  ["Acme", "Acme Holdings"],
  ["Acme", "Acme & Sons"],
  ["Acme", "Acme, Inc."],
  ["Acme", "Acme-Nord"],
  ["High", "Very High"],
  ["paid", "unpaid"],
  ["paid", "It is not paid."],
  ["ann@a.test", "jo.ann@a.test"],
  ["vendor", '{"vendor":"Acme"}'],
  ['"amount":"99.00"', '{"amount":"1.00","net":"99.00"}'],
  ['"vendor":"Acme"', '{"vendor":"Acme holdings"}'],
])("%s is not found in %s", (text, body) => {
  expect(holds(body, text)).toBe(false);
});

test.each([
  ["1480.5", '{"amount":"1480.50"}'],
  ["99", "199 less 100 is 99.00."],
  ["99.00", String.raw`{"amount":"\u00a399.00"}`],
  ["17", "[16,17,18]"],
  ["17", "<p>16,17,18</p>"],
  ["250", "[1,250,3]"],
  ["99.50", '{"amount":99.5}'],
  ["99.00", '{"amount":99}'],
  ["99.00", "7,99.00,x"],
  ["250.00", "id,amount\n7,250.00"],
  ["Acme,99.00", "Acme,99.00,3"],
  ['"amount":99,', '{"amount":99,"paid":true}'],
  ["99", "<td>99,00 €</td>"],
  ["INV-0017", '{"number":"INV-0017"}'],
  ["2027-01-02", '{"at":"2027-01-02T10:00:00Z"}'],
  ["R&D", String.raw`{"vendor":"R\u0026D"}`],
  ["114", "Invoice 114 is saved."],
  ["114", "Acme (114)"],
  ["114", "发票114已保存"],
  ["12", '{"id":12}'],
  ["T-1", "T-1 Printer broken"],
  ["Printer broken", "T-1 Printer broken"],
  ["250.00", "T-1 250.00"],
  ["Acme", "Vendor: Acme"],
  ["Acme", "Saved for Acme."],
  ["Acme", "Vendor: Acme Amount: 80"],
  ["Müller", "Mu\u0308ller"],
  ["1250.00", "1,250.00"],
  ["1250.00", "1.250,00 €"],
  ["1250.00", "1.250 €"],
  ["1250.00", "Total: 1 250,00"],
  ["1250.00", "CHF 1'250.–"],
  ["1250.00", '{"amount":1250}'],
  ["1,250.00", '{"paid":1250}'],
  ["99.50", "99.500"],
  ["-12.00", "(12.00)"],
  ["-12.00", "12.00-"],
  ['"amount":"99.00"', '{ "amount": "99.00" }'],
  ['"paid":true', '{"paid":true}'],
  ["Acme", '{"pin":{{secret:pin}},"vendor":"\\u0041cme"}'],
  ["R&D", '<?xml version="1.0"?><invoice vendor="R&amp;D"/>'],
  ["", "{}"],
])("%s is found in %s", (text, body) => {
  expect(holds(body, text)).toBe(true);
});

test("any text is found in the JSON that holds it", () => {
  const found = (text: string) => holds(JSON.stringify({ text }), text);
  fc.assert(fc.property(fc.string(), found), { seed: 1 });
});

test("an amount is found in a record of that amount, and of no other", () => {
  const plain = (cents: number) => (cents / 100).toFixed(2);
  const local = (locale: string) => (cents: number) =>
    (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
  const [english, german] = [local("en-US"), local("de-DE")];
  const records = [
    [plain, (cents) => JSON.stringify({ amounts: [cents / 100, cents / 100] })],
    [plain, (cents) => `from,to\n${plain(cents)},${plain(cents)}`],
    [english, (cents) => JSON.stringify({ amount: english(cents) })],
    [english, (cents) => `Acme,"${english(cents)}",x`],
    ...[english, german, local("fr-FR"), local("de-CH")].map((write) => [
      write,
      (cents) => `<td>${write(cents)}</td>`,
    ]),
  ];
  const slips = [(n) => n, (n) => -n, (n) => n * 10, (n) => n + 1, (n) => n + 100_000, (n) => n - (n % 100)];
  const amounts = fc.oneof(fc.integer({ min: 100, max: 99_999 }), fc.integer({ min: 100, max: 1e9 }));
  fc.assert(
    fc.property(
      amounts,
      fc.constantFrom(...slips),
      fc.constantFrom(...records),
      (cents, slip, [write, record]) => {
        expect(holds(record(slip(cents)), write(cents))).toBe(slip(cents) === cents);
        expect(holds(record(cents), write(slip(cents)))).toBe(slip(cents) === cents);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

type Invoice = { number: string; vendor: string; amount: string };
const lines = (all: Invoice[], write: (one: Invoice) => string, gap = "\n") => all.map(write).join(gap);
const LISTS: ((all: Invoice[]) => string)[] = [
  (all) => JSON.stringify(all),
  (all) =>
    JSON.stringify({ data: { items: all.map(({ vendor, ...rest }) => ({ ...rest, from: { vendor } })) } }),
  (all) => JSON.stringify(Object.fromEntries(all.map((one, index) => [`r${index}`, one]))),
  (all) => JSON.stringify(all.map(Object.values)),
  (all) => lines(all, (one) => JSON.stringify(one)),
  (all) => `number,vendor,amount\n${lines(all, (one) => Object.values(one).join())}`,
  (all) => lines(all, (one) => `"${one.number}";"${one.vendor}";${one.amount.replace(".", ",")}`, "\r\n"),
  (all) => lines(all, (one) => Object.values(one).join("   ")),
  (all) => lines(all, (one) => `Number: ${one.number}\nVendor: ${one.vendor}\nAmount: ${one.amount}`),
  (all) =>
    `<all>${lines(all, (one) => `<i n="${one.number}"><v>${one.vendor}</v><a>${one.amount}</a></i>`)}</all>`,
];

test("a list passes for as many of its records as hold every value, and never for a mix of two", () => {
  const invoice = fc.record({
    number: fc.constantFrom("114", "DT-114", "1140"),
    vendor: fc.constantFrom("Acme", "Acme Holdings"),
    amount: fc.constantFrom("80.00", "-80.00", "180.00"),
  });
  fc.assert(
    fc.property(
      fc.array(invoice, { minLength: 1, maxLength: 8 }),
      invoice,
      fc.constantFrom(...LISTS),
      (all, one, write) => {
        const records = all.filter((other) => JSON.stringify(other) === JSON.stringify(one)).length;
        expect(check(write(all), Object.values(one))).toMatchObject(
          records > 0 ? { kind: "passed", records } : { kind: "lacks" },
        );
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("a record's fields count with any one of its lines, and equal lines are still one record", () => {
  const line = (item: string, price: number) => ({ item, price });
  const body = JSON.stringify({ number: "114", lines: [line("Ink", 5), line("Ink", 5), line("Pen", 7)] });
  expect(check(body, ["114", "Ink", "5.00"], ["114"])).toMatchObject({ kind: "passed", records: 1 });
  expect(check(body, ["114", "Ink", "7.00"]).kind).toBe("lacks");
});

test("what an answer repeats of the question is lent to no record", () => {
  const body = JSON.stringify({ filter: { number: "114" }, items: [{ number: "DT-114", amount: 80 }] });
  expect(check(body, ["114", "80.00"]).kind).toBe("lacks");
});

test("the closest record is the one with the key, and a failure quotes it", () => {
  const body = "number,vendor,amount\n113,Acme,80.00\n114,Globex,8.00";
  const texts = ["114", "Acme", "80.00"];
  expect(check(body, texts)).toMatchObject({ missing: ["114"] });
  expect(check(body, texts, ["114"])).toMatchObject({
    found: ["114"],
    missing: ["Acme", "80.00"],
    detail: expect.stringContaining("114 | Globex | 8.00"),
  });
  expect(check(body, ["Acme", "8.00"], ["114"])).toMatchObject({ missing: ["Acme"] });
});

test.each([
  ["passed", [200, 204]],
  ["not_found", [404, 410]],
  ["signed_out", [401, 403, 419, 440]],
  ["unavailable", [408, 429, 500, 503]],
  ["invalid", [304, 400, 405]],
])("the outcome is %s for the statuses %j", (kind, statuses) => {
  for (const status of statuses)
    expect(outcomeOf({ status, url: http, body: "" }, { http, contains: [] }).kind).toBe(kind);
});

test("a body over the limit is invalid", () => {
  const fetched = { status: 200, url: http, body: "", tooLarge: true };
  expect(outcomeOf(fetched, { http, contains: [] }).kind).toBe("invalid");
});

test.each([
  "1",
  "1,",
  "1 ",
  "111 ",
  "0",
  " ",
  "Acme ",
  "[",
  '["',
  '"',
  "<a ",
  "<a>",
  "<!--",
  '<a b="',
  "a,b\n",
  "a: b\n",
])(
  "a body that repeats %j does not stall a check",
  (piece) => {
    // At this size, time that grew with the square would exceed the test's limit.
    const body = piece.repeat(500_000 / piece.length);
    expect(check(body, ["Acme Acme x", "Acme", "12.00"]).kind).toBe("lacks");
  },
  20_000,
);
