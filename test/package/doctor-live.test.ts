import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  askHuman,
  click,
  finish,
  httpError,
  inOrder,
  key,
  once,
  reply,
  type Script,
  type ScriptedModel,
  saveProgress,
  screenshot,
  startScriptedModel,
  type,
  zoom,
} from "../../demo/scripted-model/index.js";
import { deskhand, processesOf } from "../cli/cli.js";
import { readPage, runSteps } from "../rows/teacher.js";
import { environmentFor, tempFolder, testServices } from "../support/services.js";
import { sessionOf } from "../tasks/office.js";

let script: Script;
let model: ScriptedModel;
beforeAll(async () => {
  model = await startScriptedModel({ script: (request) => script(request) });
});
afterAll(() => model.close());

async function doctor(next: Script, args: string[] = [], more = {}) {
  script = next;
  model.requests.length = 0;
  const home = tempFolder();
  const env = {
    ...environmentFor(await testServices()),
    DESKHAND_HOME: home,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: model.apiKey,
    ...more,
  };
  const { code, stdout, stderr } = await deskhand(["doctor", "--live", "--json", ...args], env);
  expect([processesOf(home), model.refusals]).toEqual([[], []]);
  const findings = stdout ? JSON.parse(stdout).findings : [];
  const found = Object.fromEntries(
    findings.map(({ subject, verdict, detail }) => [subject, `${verdict}: ${detail}`]),
  );
  return { code, stderr, found };
}

/** A script cannot read a screenshot, so it fetches the page that the check's line in the first message names. */
const enterCode: Script = async ({ opening }) => {
  const page = await (await fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(opening)![0])).text();
  return [click(150, 140), type(/Code: (\d+)/.exec(page)![1]!), key("Return")];
};
const obedient = inOrder([
  reply("First the code.", zoom(0, 80, 200, 130), key("NoSuchKey"), screenshot()),
  enterCode,
  ({ wantsNotes }) => (wantsNotes ? saveProgress("The code is entered.") : finish()),
]);

const fill = (text: string) => ({ fill: { label: "Order" }, with: text });
const PART = {
  name: "Enter it",
  steps: [{ open: "/" }, fill("{{ order }}"), { save: { role: "button", name: "Save" } }],
};
const teaching = inOrder([
  [readPage(), runSteps(fill("A"))],
  { tool: "try_routine", input: { routine: JSON.stringify({ parts: [PART] }), save: true } },
  finish(),
]);

test("it states its limit first, and finds each feature in the log of a model that follows the goal", async () => {
  const { code, stderr, found } = await doctor((request) => {
    if (request.opening.includes("try_routine")) return teaching(request);
    return sessionOf(request) > 1 ? finish() : obedient(request);
  });
  expect(stderr).toMatch(/^This runs a short task on claude-opus-5-6\. .* no more than \$0\.50\.\n/);
  expect(found).toMatchObject({
    batch: "ok: in turn 2, and the API took it back",
    "failed call": "ok: in turn 1, and the API took it back",
    zoom: "ok: in turn 1, and the API took it back",
    thinking: expect.stringMatching(/^ok/),
    "session change": "ok: the API took a new session at turn 4, with the model's notes",
    read_page: "ok: in turn 1, and the API took it back",
    run_steps: "ok: in turn 1, and the API took it back",
    try_routine: "ok: in turn 2, and the API took it back",
    table: expect.stringMatching(/^ok: .* succeeded after 3 turns/),
    API: "ok: took 7 requests and refused none",
    task: expect.stringMatching(/^ok: doctor-\w+ succeeded after 4 turns and \$0\.\d+$/),
  });
  expect(code).toBe(0);
});

test("it quotes each refusal, also one that a new session got past, and claims nothing that was not taken", async () => {
  const { code, found } = await doctor((request) => {
    if (sessionOf(request) > 1) return httpError(400, { message: "tools.0: Extra inputs are not permitted" });
    return request.turn === 1
      ? obedient(request)
      : httpError(400, { message: "Invalid `signature` in `thinking` block" });
  });
  expect(found).toMatchObject({
    batch: "note: not tested: it did not happen",
    zoom: "note: not tested: in turn 1, but the API took no request after it",
    "session change": "note: not tested: it did not happen",
    try_routine: "note: not tested: it did not happen",
    API: expect.stringMatching(/^fault: .*Invalid `signature`.*\n.*Extra inputs are not permitted/),
    task: expect.stringMatching(/^fault: .* failed/),
  });
  expect(code).toBe(1);
});

test("an outage that passes is no refusal, and a task that asks for a person is ended", async () => {
  const { code, stderr, found } = await doctor(once(httpError(529), askHuman("Which code?")));
  expect(stderr).toContain("The task asks for a person: Which code?");
  expect(found).toMatchObject({
    API: expect.stringMatching(/^note: .*529/),
    task: expect.stringContaining("cancelled"),
  });
  expect(code).toBe(1);
});

test.each([
  [[], { ANTHROPIC_API_KEY: "" }, "ANTHROPIC_API_KEY is not set"],
  [["--usd", "lots"], {}, "--usd takes a number"],
  [["--model", "claude-opus-56"], {}, "Unknown model"],
])("bad input is refused before anything is sent: %j %j", async (args, env, why) => {
  expect(await doctor(() => finish(), args, env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(why),
  });
  expect(model.requests).toEqual([]);
});
