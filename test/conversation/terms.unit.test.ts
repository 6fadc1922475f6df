import { BetaAbstractComputerToolset20260801 } from "@anthropic-ai/sdk/helpers/beta/toolsets";
import { expect, test } from "@jest/globals";
import { CustomModels } from "../../conversation/catalog.js";
import { createJudgeConfig } from "../../conversation/session-config.js";
import { MEMBERS } from "../../task/action.js";
import { InputError } from "../../task/errors.js";
import { CATALOG, configOf, specOf } from "./fixtures.js";

const nested = (depth) => (depth === 0 ? {} : { items: nested(depth - 1) });

test.each([
  [{ model: "claude-opus-56" }, /Unknown model "claude-opus-56"\. Did you mean "claude-opus-5-6"\?/],
  [{ model: "constructor" }, /Unknown model/],
  [{ computer: "computer_20251124" }, /does not take computer_20251124.*use computer_toolset_20260801/],
  [
    { model: "claude-opus-4-6", effort: "xhigh" },
    /does not take effort xhigh; use one of low, medium, high, max/,
  ],
  [{ model: "claude-haiku-4-5", effort: "low" }, /leave effort out/],
  [{ context: "prune" }, /use context append or clear/],
  [{ disable: MEMBERS }, /every member/],
  [{ model: "claude-haiku-4-5", disable: MEMBERS.filter((member) => member !== "zoom") }, /every member/],
  [{ output: { type: "objekt" } }, /not a JSON Schema.*type must be equal to one of/],
  [{ output: { type: "object", requried: ["id"] } }, /unknown keyword: "requried"/],
  [{ output: { type: "string", nullable: true } }, /unknown keyword: "nullable"/],
  [{ output: { type: "string", pattern: "(" } }, /not a JSON Schema/],
  [{ output: { type: "string", format: "iban" } }, /unknown format "iban"/],
  [{ output: { $ref: "#/$defs/missing" } }, /can't resolve reference/],
  [{ output: { $ref: "#" } }, /not a JSON Schema/],
  [{ output: { $async: true } }, /not a JSON Schema/],
  [{ output: nested(70) }, /nested more than 64 levels/],
  [{ output: { description: "x".repeat(70_000) } }, /larger than 64 KB/],
])("a task that the model would reject is refused in one line (%#)", (task, message) => {
  expect(() => configOf(task)).toThrow(InputError);
  expect(() => configOf(task)).toThrow(message);
  expect(() => configOf(task)).toThrow(/^[^\n]{1,300}$/);
});

test.each([
  ["claude-opus-5-6", "computer_toolset_20260801", "append", { effort: "medium" }],
  ["claude-opus-5", "computer_toolset_20260801", "prune", { effort: "high" }],
  ["claude-sonnet-4-6", "computer_20251124", "prune", { effort: "medium" }],
  ["claude-haiku-4-5-20251001", "computer_20250124", "prune", undefined],
])("%s decides the tool version, the context and the effort", (model, computer, context, effort) => {
  const config = configOf({ model });
  expect(config).toMatchObject({ computer, context });
  expect(config.params.output_config).toEqual(effort);
});

test("only Bedrock takes the older tool for Opus 5.5", () => {
  const task = { model: "claude-opus-5-5", computer: "computer_20251124" };
  expect(configOf(task, { provider: "bedrock" }).computer).toBe("computer_20251124");
  expect(() => configOf(task, { provider: "vertex" })).toThrow(/on vertex/);
});

test.each([
  ["claude-opus-5-6", "1280x800", { width: 1280, height: 800 }],
  ["claude-opus-5-6", "3840x2160", { width: 2000, height: 1125 }],
  ["claude-opus-5-6", "2160x2160", { width: 1932, height: 1932 }],
  ["claude-sonnet-4-6", "1920x1080", { width: 1456, height: 819 }],
])("%s sees a %s display at the largest size that it takes", (model, display, view) => {
  expect(configOf({ model, display }).view).toEqual(view);
});

test("the toolset's entry is the one that the SDK's own class declares", () => {
  class Everything extends BetaAbstractComputerToolset20260801 {
    async execute() {}
  }
  const configs = { zoom: { enabled: false }, hold_key: { enabled: false } };
  const [entry] = configOf({ disable: ["zoom", "hold_key"] }).params.tools;
  expect(entry).toEqual(new Everything({ configs, confirm: () => true }).toJSON());
});

test("rows of a table share their prompt and tools, and so their cache", () => {
  const row = (number) => configOf({ goal: `Enter ${number}.`, inputs: { number } }).params;
  expect(row("A-1")).toEqual(row("B-2"));
});

test("the prompt speaks of secrets, held requests and batches only where the task has them", () => {
  const prompt = (task) => configOf(task).params.system[0].text;
  const full = prompt({ secrets: ["password", "otp"], approve: { requests: "writes" } });
  expect(full).toMatch(/\{\{secret:password\}\}, \{\{secret:otp\}\}/);
  expect(full).toMatch(/held until a person approves/);
  expect(full).toMatch(/End a batch/);
  expect(prompt({ batching: false })).not.toMatch(/secret|held|batch/);
});

test("references in the output schema still resolve inside finish's own schema", () => {
  const output = { $defs: { id: { type: "string" } }, type: "array", items: { $ref: "#/$defs/id" } };
  const finish = configOf({ output }).params.tools.find((tool) => tool.name === "finish");
  expect(finish.input_schema.properties.output.items).toEqual({ $ref: "#/properties/output/$defs/id" });
});

test("a look check gets nothing of the task but its model and display", () => {
  const task = {
    tools: ["bash"],
    secrets: ["pin"],
    output: { type: "string" },
    context: "clear",
    display: "1024x768",
  };
  const config = createJudgeConfig(specOf(task), CATALOG);
  expect(config).toMatchObject({ members: ["screenshot", "zoom"], tools: ["finish"], view: { width: 1024 } });
  expect(JSON.stringify(config.params)).not.toMatch(/bash|secret|output"|clear|invoice/);
});

test("an unlisted model is a listed one with its own id and overrides", () => {
  const prices = { input: 1, output: 2, cacheWrite: 3, cacheRead: 4 };
  const custom = CustomModels.parse({
    "claude-next": { like: "claude-opus-5", bindsThinking: true, prices },
    europe: { like: "claude-opus-4-6", id: "eu.anthropic.claude-opus-4-6-v1", requestBytes: 5_000_000 },
  });
  expect(configOf({ model: "claude-next" }, { custom })).toMatchObject({
    params: { model: "claude-next" },
    context: "append",
    prices,
  });
  expect(configOf({ model: "europe" }, { custom, provider: "bedrock" })).toMatchObject({
    params: { model: "eu.anthropic.claude-opus-4-6-v1", anthropic_version: "bedrock-2023-05-31" },
    limits: { requestBytes: 5_000_000 },
  });
  expect(() => configOf({ model: "europa" }, { custom })).toThrow(/Did you mean "europe"/);
});

test.each([
  [{ like: "claude-opus-56" }, /Did you mean \\"claude-opus-5-6/],
  [{ like: "claude-opus-5-6", price: 3 }, /Unrecognized key/],
  [{ like: "claude-opus-5-6", computers: [] }, /computers/],
])("a badly described model is refused (%#)", (model, message) => {
  expect(() => CustomModels.parse({ mine: model })).toThrow(message);
});
