import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { notExecuted, readCall } from "../../conversation/calls.js";
import { createJudgeConfig } from "../../conversation/session-config.js";
import { MEMBERS } from "../../task/action.js";
import { Call } from "../../task/call.js";
import { CATALOG, configOf, specOf } from "./fixtures.js";

const TOOLSET = configOf({ tools: ["bash", "editor"] });
const OLDER = configOf({ model: "claude-sonnet-4-6" });
const OLDEST = configOf({ model: "claude-haiku-4-5" });
const EDITOR = "str_replace_based_edit_tool";

const call = (config, name, input, toolset_name?) =>
  readCall({ type: "tool_use", id: "toolu_1", name, input, toolset_name }, config);
const tool = (config, name, input) => call(config, name, input).intent;
const member = (config, name, input = {}) =>
  config.computer === TOOLSET.computer
    ? call(config, name, input, "computer").intent
    : tool(config, "computer", { action: name, ...input });
const invalid = (problem) => ({ kind: "invalid", problem: expect.stringMatching(problem) });

const INPUTS = {
  zoom: { region: [0, 0, 1280, 800] },
  left_click: { coordinate: [0, 0], text: "shift" },
  double_click: { coordinate: [1279, 799] },
  left_click_drag: { start_coordinate: [1, 2], coordinate: [3, 4] },
  mouse_move: { coordinate: [5, 6] },
  scroll: { scroll_direction: "left", scroll_amount: 3, coordinate: [7, 8] },
  type: { text: " --help\n" },
  key: { text: "ctrl++" },
  hold_key: { text: "shift", duration: 0.5 },
  wait: { duration: 300 },
};

test("each member is the same action in every tool version that has it", () => {
  for (const name of MEMBERS) {
    const input = INPUTS[name] ?? {};
    for (const config of name === "zoom" ? [TOOLSET, OLDER] : [TOOLSET, OLDER, OLDEST]) {
      expect(member(config, name, input)).toEqual({ kind: "action", action: { action: name, ...input } });
    }
  }
  expect(member(OLDEST, "zoom", INPUTS.zoom)).toEqual(invalid(/"zoom" is not available/));
});

test("a null field is an absent one", () => {
  expect(member(TOOLSET, "left_click", { coordinate: null, text: null }).action).toStrictEqual({
    action: "left_click",
  });
  expect(member(OLDER, "key", { text: "a", coordinate: null }).action).toStrictEqual({
    action: "key",
    text: "a",
  });
  expect(call(TOOLSET, "bash", { command: "ls", restart: null }, null)).toStrictEqual({
    id: "toolu_1",
    name: "bash",
    intent: { kind: "action", action: { action: "bash", command: "ls" } },
  });
});

test("the older versions may name a click's held keys in key", () => {
  expect(member(OLDEST, "left_click", { key: "ctrl" }).action).toEqual({
    action: "left_click",
    text: "ctrl",
  });
});

test.each([
  ["left_click", { coordinate: [1280, 10] }, /\[1280, 10\] is off the screen.*0 to 1279.*0 to 799/],
  ["left_click", { coordinate: [-1, 10] }, /0 to 1279/],
  ["left_click", { coordinate: [1.5, 10] }, /whole number/],
  ["left_click", { x: 10, y: 10 }, /no field "x". It takes: coordinate, text/],
  ["left_click_drag", { start_coordinate: [0, 800], coordinate: [1, 1] }, /off the screen/],
  ["zoom", { region: [200, 200, 100, 300] }, /x0 < x1 <= 1280/],
  ["zoom", { region: [0, 0, 10, 801] }, /y0 < y1 <= 800/],
  ["wait", { duration: 9999 }, /duration.*300/],
  ["key", { repeat: 9999 }, /text.*repeat.*100/],
  ["scroll", { scroll_direction: "in", scroll_amount: 1 }, /"up"\|"down"\|"left"\|"right"/],
  ["bash", { command: "ls" }, /"bash" is not available. These are: screenshot, zoom/],
])("%s with %j is invalid, and the model hears what is allowed", (name, input, problem) => {
  expect(member(TOOLSET, name, input)).toEqual(invalid(problem));
  expect(member(OLDER, name, input)).toEqual(invalid(problem));
});

test("a call is known by its toolset and its name together", () => {
  expect(tool(TOOLSET, "computer", { action: "screenshot" })).toEqual(
    invalid(/member of the computer toolset/),
  );
  expect(tool(TOOLSET, "screenshot", {})).toEqual(invalid(/no tool "screenshot"/));
  expect(call(TOOLSET, "screenshot", {}, "browser")).toMatchObject({
    toolset: "browser",
    intent: invalid(/"browser"/),
  });
  expect(call(TOOLSET, "finish", { success: true, summary: "" }, "computer").intent.kind).toBe("invalid");
  expect(call(OLDER, "screenshot", {}, "computer").intent).toEqual(invalid(/computer with an action/));
});

test("what the task has switched off or lacks cannot be called", () => {
  for (const model of ["claude-opus-5-6", "claude-sonnet-4-6"]) {
    const config = configOf({ model, disable: ["type"] });
    expect(member(config, "type", { text: "a" })).toEqual(invalid(/not available/));
    expect(tool(config, "bash", { command: "ls" })).toEqual(
      invalid(/one of: open, read_page, run_steps, request_approval, ask_human, finish\./),
    );
    expect(tool(config, EDITOR, { command: "view", path: "a" }).kind).toBe("invalid");
  }
});

test("a look check can only look and give its verdict", () => {
  for (const model of ["claude-opus-5-6", "claude-haiku-4-5"]) {
    const config = createJudgeConfig(specOf({ model, output: { type: "string" } }), CATALOG);
    expect(member(config, "screenshot").kind).toBe("action");
    expect(member(config, "left_click").kind).toBe("invalid");
    expect(tool(config, "open", { target: "calc" }).kind).toBe("invalid");
    expect(tool(config, "finish", { success: true, summary: "Seen." })).toMatchObject({
      kind: "finish",
      success: true,
    });
  }
});

test.each([
  ["open", { target: "rates.xlsx" }, { action: { action: "open", target: "rates.xlsx" } }],
  ["bash", { restart: true }, { action: { action: "bash_restart" } }],
  [
    EDITOR,
    { command: "str_replace", path: "a", old_str: "b" },
    { action: { edit: { old_str: "b", new_str: "" } } },
  ],
  [EDITOR, { command: "undo_edit", path: "a" }, invalid(/view.*create.*str_replace.*insert/)],
  ["request_approval", { action: "Pay 40 EUR" }, { kind: "request_approval", action: "Pay 40 EUR" }],
  ["ask_human", { question: " " }, invalid(/question/)],
  ["save_progress", { notes: "Row 3 is next." }, { kind: "save_progress", notes: "Row 3 is next." }],
  ["finish", { success: "false", summary: "" }, invalid(/success.*boolean/)],
])("%s with %j is read", (name, input, intent) => {
  expect(tool(TOOLSET, name, input)).toMatchObject(intent);
});

test("a success needs an output that meets the task's schema, and a failure needs none", () => {
  const properties = { id: { type: "string" }, due: { type: "string", format: "date" } };
  const $schema = "http://json-schema.org/draft-07/schema#";
  const config = configOf({ output: { $schema, type: "object", properties, required: ["id"] } });
  const finish = (success, output) => tool(config, "finish", { success, summary: "", output });
  expect(finish(true, { id: "A-17", note: null })).toMatchObject({
    kind: "finish",
    output: { id: "A-17", note: null },
  });
  expect(finish(true, { id: 17, due: "1/2/27" })).toEqual(
    invalid(/output\/id must be string.*output\/due must match format/),
  );
  expect(finish(true, null)).toEqual(invalid(/output must be object/));
  expect(finish(false, null)).toEqual({ kind: "finish", success: false, summary: "" });
});

test("an output past 256 KB or 64 levels is invalid", () => {
  const finish = (output) => tool(TOOLSET, "finish", { success: true, summary: "", output });
  expect(finish("é".repeat(131_071)).kind).toBe("finish");
  expect(finish("é".repeat(131_072))).toEqual(invalid(/larger than 256 KB/));
  expect(finish(JSON.parse("[".repeat(20_000) + "]".repeat(20_000)))).toEqual(invalid(/nested/));
});

test("members get the API's own halt text, and other tools ours", () => {
  const halt = "Not executed: an earlier computer action in this turn failed.";
  expect(notExecuted(call(TOOLSET, "screenshot", {}, "computer"))).toBe(halt);
  expect(notExecuted(call(OLDER, "computer", { action: "screenshot" }))).toBe(halt);
  expect(notExecuted(call(TOOLSET, "bash", { command: "ls" }))).toBe(
    "Not executed: an earlier call in this turn failed.",
  );
});

test("any block at all reads as a call that the log can hold", () => {
  const names = fc.constantFrom(...MEMBERS, ...TOOLSET.tools, "computer", "constructor", "__proto__", "");
  const fields = fc.constantFrom(
    "action",
    "coordinate",
    "region",
    "text",
    "key",
    "command",
    "success",
    "summary",
    "output",
  );
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), names, fc.array(fc.integer(), { maxLength: 4 }));
  const input = fc.oneof(fc.dictionary(fields, value, { maxKeys: 3 }), value);
  const toolset = fc.constantFrom(undefined, null, "computer", "browser");
  fc.assert(
    fc.property(fc.constantFrom(TOOLSET, OLDER, OLDEST), names, input, toolset, (...block) => {
      expect(Call.safeParse(call(...block)).success).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
