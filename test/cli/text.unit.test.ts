import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { quoted } from "../../cli/hints.js";
import { namesFile } from "../../cli/task-flags.js";
import { readDecision } from "../../cli/watch/prompt.js";
import { escapeControls } from "../../task/text.js";

test("no text can move the cursor or reorder a line, and JSON keeps its value", () => {
  const hostile = fc.string({
    unit: fc.constantFrom(..."\x1b\x07\b\r\n\x7f\x9b\u202e\u2066\u2028[2Ja\\é".split(""), "😎"),
  });
  const property = fc.property(hostile, (text) => {
    expect(escapeControls(text)).toMatch(/^[ -~\né😎]*$/u);
    expect(JSON.parse(escapeControls(JSON.stringify(text)))).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});

test("a shell takes a quoted word literally", () => {
  const words = [
    "*.example.com",
    "it's",
    "$HOME",
    "a b",
    "",
    "r1",
    ...fc.sample(fc.string(), { seed: 1, numRuns: 200 }),
  ];
  const output = execFileSync("sh", ["-c", `printf '%s\\n' ${words.map(quoted).join(" ")}`], {
    encoding: "utf8",
  });
  expect(output).toBe(`${words.join("\n")}\n`);
});

test.each([
  ["invoice.yaml", true],
  ["invoice.ymal", true],
  ["tasks/invoice", true],
  ["tasks/enter invoice.yml", true],
  ["Save the result as out.json", false],
  ["Open ~/work/rates.xlsx and export it", false],
  ["https://example.com/form", false],
  ["test", false],
  ["word ".repeat(20_000), false],
])("a goal is told from a file's name (%#)", (text, isFile) => {
  expect(namesFile(text)).toBe(isFile);
});

test.each([
  ["y", { verdict: "approve" }],
  [" YES ", { verdict: "approve" }],
  ["n", { verdict: "deny" }],
  ["no, the amount is wrong", { verdict: "deny", text: "the amount is wrong" }],
  ["", undefined],
  ["yes, but change the amount first", undefined],
  ["not sure", undefined],
])("at the prompt, %j decides %j", (line, decision) => {
  const request = { id: "r1", kind: "request", text: "" } as const;
  expect(readDecision(request, line)).toEqual(decision && { request: "r1", ...decision });
});
