import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { holds } from "../../activities/contains.js";

test.each([
  ["99.00", '{"amount":"199.00"}'],
  ["99", "<td>99.50</td>"],
  ["50", "<td>99.50</td>"],
  ["99", "<td>990</td>"],
  ["99.5", "<td>99.55</td>"],
  ["A-1", "<li>A-17</li>"],
  ["1.5", "<td>125</td>"],
  ["99.00", '{"amount":-99.00}'],
  ["99.00", "<td>-&pound;99.00</td>"],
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
  ["0017", "<li>INV-0017</li>"],
  ["INV-0017", '{"number":"INV-0017"}'],
  ["2027-01-02", '{"at":"2027-01-02T10:00:00Z"}'],
  ["R&D", String.raw`{"vendor":"R\u0026D"}`],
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
