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
])("%s is not found in %s", (text, body) => {
  expect(holds(body, text)).toBe(false);
});

test.each([
  ["1480.5", '{"amount":"1480.50"}'],
  ["99", "199 less 100 is 99.00."],
  ["99.00", String.raw`{"amount":"\u00a399.00"}`],
  ["17", "[16,17,18]"],
])("%s is found in %s", (text, body) => {
  expect(holds(body, text)).toBe(true);
});

test("any text is found in the JSON that holds it", () => {
  const found = (text: string) => holds(JSON.stringify({ text }), text);
  fc.assert(fc.property(fc.string(), found), { seed: 1 });
});
