import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { preflight } from "../../client/preflight.js";
import { readTaskFile } from "../../client/task-file.js";
import { InputError } from "../../task/errors.js";
import { parseSpec } from "../../task/parse.js";
import { needsApproval } from "../../task/rules.js";
import { fillSpec } from "../../task/template.js";

const CATALOG = { provider: "anthropic", custom: {} };

const folder = mkdtempSync(join(tmpdir(), "task-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string) {
  writeFileSync(join(folder, "task.yaml"), content);
  return readTaskFile(join(folder, "task.yaml"));
}

test.each([
  [{ gaol: "x" }, 'unknown field "gaol". Did you mean "goal"?'],
  [{ goal: "x", limits: { usds: 1 } }, 'unknown field "limits.usds". Did you mean "usd"?'],
  [
    { goal: "x", checks: [{ http: "http://a", contians: "b" }] },
    'unknown field "checks[0].contians". Did you mean "contains"?',
  ],
  [{ goal: "x", checks: [{ runn: "true" }] }, 'Did you mean "run"?'],
  [{ goal: "x", approve: { actions: [{ action: "key", txt: "a" }] } }, 'Did you mean "text"?'],
  [{ goal: "x", approve: { actions: [{ action: "key", text: "ctlr+s" }] } }, "ctlr"],
  [{}, 'needs a "goal"'],
  ["just words", "set of fields"],
  [{ goal: "x", display: "8000x8000" }, "3840x2160"],
  [{ goal: "x", limits: { wait: 72 } }, "such as 90s"],
  [{ goal: "x", computer: "computer_20241022" }, "no live model"],
  [{ goal: "x", tools: ["python"] }, '"bash"'],
  [{ goal: "x", allow: ["example.com/a"] }, "only whole hosts"],
  [{ goal: "Enter {{number}}" }, "--input number="],
  [{ goal: "Type {{secret:pin}}" }, 'Add "pin" to "secrets"'],
  [{ goal: "x", secrets: ["pin"], tools: ["bash"] }, "both secrets and bash"],
  [{ goal: "x", open: "erp.example.com" }, "no http(s) URL"],
  [{ goal: "x", files: ["a/r.xlsx", "b/r.xlsx"] }, "named r.xlsx"],
  [
    { goal: "x", open: "https://erp.example.com", approve: { requests: ["POST erp.exmaple.com/*"] } },
    "would hold nothing",
  ],
  [{ goal: "x", inputs: { a: "b".repeat(300_000) } }, "Put long data in a file"],
])("mistake %# gets one line that names its cause", (task, cause) => {
  expect(() => parseSpec(task)).toThrow(InputError);
  expect(() => parseSpec(task)).toThrow(cause);
});

test.each([
  [{ goal: "{{number}}", inputs: { number: "A-17" } }, "Numbr", 'Did you mean "number"?'],
  [{ goal: "{{label}}", inputs: { label: "Total" } }, "lable", 'Did you mean "label"?'],
  [{ goal: "{{label}}", inputs: { label: "Total" } }, "title", 'Did you mean "label"?'],
  [{ goal: "Add a row." }, "label", "Write {{label}} where it belongs"],
])("an input that nothing uses is refused: %j with %s", async (task, name, advice) => {
  const refusal = preflight(task, { [name]: "Sum" }, CATALOG);
  await expect(refusal).rejects.toThrow(`Nothing in the task uses the input "${name}".`);
  await expect(refusal).rejects.toThrow(advice);
});

test("an input that only a command or a look-up uses, or that is declared, is taken", async () => {
  const lookUp = {
    steps: [{ open: "https://a.test/" }],
    table: { css: "table" },
    where: { column: "No", is: "{{number}}" },
  };
  const task = {
    goal: "x",
    allow: "a.test",
    inputs: { note: "" },
    checks: [{ run: 'test "$INPUT_DUE_DATE"' }, { lookUp }],
  };
  const inputs = { note: "a", "due date": "b", number: "c" };
  expect((await preflight(task, inputs, CATALOG)).inputs).toEqual(inputs);
});

test.each([
  ["a tab", "goal: x\nlimits:\n\tusd: 1", /line 3. It is indented with a tab/],
  ["a tab below a value", "goal: x\nlimits:\n  usd: 1\n\tturns: 2", /line 4. It is indented with a tab/],
  ["a key twice", "goal: x\nname: a\ngoal: y", /line 3. It repeats the key of line 1/],
  [
    "a key twice, in JSON",
    '{"goal": "x",\n"inputs": {"a": 1,\n"a": 2}}',
    /line 3. It repeats the key of line 2/,
  ],
  ["uneven indents", "goal: x\nlimits:\n    usd: 1\n  turns: 2", /Indent the entries/],
  ["an open quotation", 'goal: "x\nname: a', /closing quotation mark/],
  ["a colon in a value", "goal: Note: this", /line 1. .* single quotes/],
  ["a Windows path", 'goal: "C:\\data"', /backslash/],
  ["two documents", "goal: x\n---\ngoal: y", /second document/],
  ["10 MB", `goal: x\nallow:\n${"- a\n".repeat(2_500_000)}`, /over the limit of 768 kB/],
])("a task file with %s is refused with its cause", async (_, content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

test("a rule is accepted wherever its host can be reached", () => {
  const pairs = [
    ["*", "POST a.test/*"],
    ["*.a.test", "POST erp.a.test/x"],
    ["erp.a.test", "POST *.a.test/x"],
    ["127.0.0.1:81", "POST 127.0.0.1/x"],
    ["a.test:81", "POST */*"],
  ];
  for (const [allow, requests] of pairs)
    expect(parseSpec({ goal: "x", allow, approve: { requests } }).allow).toEqual([allow]);
});

test("two inputs cannot be one variable of a run check", () => {
  const task = { goal: "x", inputs: { 名前: "a", 住所: "b", id: "c" } };
  expect(() => parseSpec({ ...task, checks: { run: 'test "$INPUT___"' } })).toThrow('"名前" and "住所"');
  expect(parseSpec({ ...task, checks: { run: 'test "$INPUT_ID"' } }).checks).toHaveLength(1);
});

test("a task file as people save it keeps its values as written, and finds its files beside it", async () => {
  const task = await read(
    "\uFEFFgoal: Enter it\r\ninputs: { number: 007, amount: 12.50, paid: no, big: 1e3 }\r\nallow:\r\nfiles: data/r.xlsx\r\nopen: data/r.xlsx\r\nchecks:\r\n  - http: http://a.test\r\n    contains: 12.50\r\n",
  );

  expect(parseSpec(task)).toMatchObject({
    inputs: { number: "007", amount: "12.50", paid: "no", big: "1e3" },
    allow: [],
    files: [join(folder, "data/r.xlsx")],
    open: "r.xlsx",
    checks: [{ contains: ["12.50"] }],
  });
  await expect(read("")).rejects.toThrow("is empty");
});

test("whatever an input holds, it stays one part of a URL, is not filled in again and never enters a command", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("{{b}}", "$&", "a/../b?c#d")),
      (a) => {
        const spec = parseSpec({
          goal: "<{{a}}>",
          inputs: { a, b: "B" },
          open: "https://a.test/find?q={{ a }}",
          checks: [{ run: "echo {{a}}" }],
        });
        const { goal, open, checks } = fillSpec(spec);
        expect([goal, [...new URL(open).searchParams], checks]).toEqual([
          `<${a}>`,
          [["q", a]],
          [{ run: "echo {{a}}" }],
        ]);
        expect(parseSpec(spec)).toEqual(spec);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  [{ action: "key", text: "ctrl+s" }, { action: "key", text: "S+Control" }, true],
  [{ action: "key", text: "ctrl+s" }, { action: "hold_key", text: "ctrl+s", duration: 1 }, true],
  [{ action: "key", text: "ctrl+s" }, { action: "left_click", text: "ctrl+s" }, true],
  [{ action: "key", text: "ctrl+s" }, { action: "key", text: "ctrl+c" }, false],
  [{ action: "key", text: "ctrl+s" }, { action: "key", text: "NoSuchKey" }, false],
  [{ action: "key", text: "Return" }, { action: "type", text: "yes\n" }, true],
  [{ action: "key", text: "ctrl+s", window: "*Writer" }, { action: "key", text: "ctrl+s" }, false],
  [{ action: "bash", text: "rm *" }, { action: "bash", command: "rm -r a" }, true],
  [{ window: "*calc" }, { action: "type", text: "1" }, true],
  [{ window: "*calc" }, { action: "screenshot" }, false],
])("the rule %j on %j asks: %s", async (rule, action, asks) => {
  expect(await needsApproval([rule], action, async () => "rates - LibreOffice Calc")).toBe(asks);
});
