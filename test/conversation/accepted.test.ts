import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { notExecuted } from "../../conversation/calls.js";
import { MODELS } from "../../conversation/models.js";
import { ASK_FOR_NOTES } from "../../conversation/notices.js";
import { createJudgeConfig } from "../../conversation/session-config.js";
import * as says from "../../demo/scripted-model/index.js";
import { textPart } from "../../task/log.js";
import { CONTEXTS } from "../../task/spec.js";
import { addUsage, NO_USAGE } from "../../task/status.js";
import { CATALOG, configOf, screen, scripted, sessionOf, specOf, talkTo } from "./fixtures.js";

const said = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("", " \n", "\\ud800"));
/** Programs and people, unlike the model, also give half of a character. */
const text = fc.oneof(said, fc.constantFrom("\ud83d", "a\\\udc00"));

const call = fc.oneof(
  said.map(says.type),
  fc.constantFrom(
    says.click(5, 5),
    says.screenshot(),
    says.zoom(0, 0, 100, 100),
    says.click(9999, 0),
    says.bash("ls"),
    says.open("calc"),
    says.askHuman("Which?"),
    says.requestApproval("Pay."),
    says.finish(),
    { raw: { name: "computer", input: { actions: "[" } } },
  ),
);
const calls = fc.array(call, { minLength: 1, maxLength: 5 });

const step = fc.record({
  answer: fc.oneof(
    { weight: 12, arbitrary: fc.record({ narration: fc.string(), text: said, calls }) },
    fc.record({ narration: fc.constantFrom("", "Hm."), text: said, calls: fc.constant([]) }),
    fc
      .tuple(fc.constantFrom(says.cutOff, says.streamError, says.dropConnection), calls)
      .map(([fault, some]) => fault(...some)),
    fc.constantFrom(says.httpError(529), says.stopWith("schema_enforcement_failed", says.click(1, 1))),
  ),
  /** The call of the batch that fails or is denied, if it has so many. */
  failsAt: fc.nat(12),
  output: text,
  /** What is logged in the middle of the batch, or after a reply that was lost. */
  meanwhile: fc.array(
    fc.oneof(
      text.map((words) => ({ kind: "tell", text: words })),
      text.map((words) => ({ kind: "notice", parts: [textPart(words)] })),
      fc.constantFrom(
        { kind: "notice", parts: [textPart(ASK_FOR_NOTES)] },
        { kind: "pause" },
        { kind: "resume", tookOver: false, stale: false },
        { kind: "decision", request: "r1", verdict: "deny" },
      ),
    ),
    { maxLength: 2 },
  ),
});

/** Plays the workflow's part, and gives the requests that the server got and the usage that we logged. */
async function play(config, steps) {
  let current;
  const model = await scripted(() => current.answer, { keepBodies: true });
  const talk = talkTo(model);
  const session = sessionOf(config, [textPart("Go."), await screen(config.view)]);
  for (current of steps) {
    const event = await talk(session).catch((failure) => {
      if (failure.handling !== "retry") throw failure;
    });
    const shot = await screen(config.view, model.requests.length % 3);
    const results = (event?.calls ?? []).map((one, index, all) => {
      const failsAt = all.findIndex(({ intent }, at) => intent.kind === "invalid" || at === current.failsAt);
      const halted = failsAt >= 0 && index > failsAt;
      const parts = [
        textPart(halted ? notExecuted(one) : current.output),
        ...(index === all.length - 1 ? [shot] : []),
      ];
      return { call: one.id, failed: halted || index === failsAt, parts };
    });
    const logged = (some) => ({ kind: "results", results: some, ms: 0 });
    session.add(logged(results.slice(0, 2)), ...current.meanwhile, logged(results.slice(2)));
  }
  const usage = session.events.reduce((sum, event) => addUsage(sum, event.usage ?? NO_USAGE), NO_USAGE);
  return { requests: model.requests, usage };
}

/** The turns whose request does not begin with all of the one before, cache marks aside. */
function cuts(all) {
  // A request that the API did not take is no part of the conversation.
  const requests = all.filter(({ usage }) => usage);
  const prompts = requests.map(({ body: { tools, system, messages } }) =>
    JSON.stringify([tools, system, messages], (key, value) => (key === "cache_control" ? undefined : value)),
  );
  const isCut = (index) =>
    index > 0 && !prompts[index].startsWith(prompts[index - 1].slice(0, -"]}]]".length));
  return requests.filter((_, index) => isCut(index)).map(({ turn }) => turn);
}

const task = fc.record({
  batching: fc.constantFrom(true, true, false),
  tools: fc.subarray(["bash", "editor"]),
  disable: fc.subarray(["zoom", "type"]),
  display: fc.constantFrom("1280x800", "2560x1440"),
  output: fc.constantFrom(undefined, { $defs: { id: { type: "string" } }, items: { $ref: "#/$defs/id" } }),
});

const COMBINATIONS = [...MODELS].flatMap(([model, { bindsThinking }]) =>
  CONTEXTS.filter((context) => context !== "prune" || !bindsThinking).map((context) => [model, context]),
);

// RUNS=20 searches further than the time of an ordinary test allows.
const numRuns = Number(process.env.RUNS ?? 1);

test.each(COMBINATIONS)(
  "%s with %s: the API takes every request of a run with faults, denials and tells",
  async (model, context) => {
    const length = context === "prune" ? 36 : 10;
    const run = fc.array(step, { minLength: length, maxLength: length });
    const computer = fc.constantFrom(...MODELS.get(model).computers);
    const seed = COMBINATIONS.findIndex((one) => one[0] === model && one[1] === context);
    await fc.assert(
      fc.asyncProperty(task, computer, run, async (task, computer, steps) => {
        const { requests } = await play(configOf({ ...task, model, context, computer }), steps);
        expect(requests.filter(({ status }) => status === 400)).toEqual([]);
        expect(cuts(requests).filter((turn) => context !== "prune" || turn !== 26)).toEqual([]);
      }),
      { seed, numRuns, endOnFailure: true },
    );
  },
);

const plain = { answer: [says.click(5, 5), says.type("A-17")], failsAt: -1, output: "OK", meanwhile: [] };

test.each([
  ["claude-opus-5-6", "append", [], 0.96],
  ["claude-opus-5", "prune", [26, 51], 0.92],
  ["claude-opus-5-6", "clear", [], 0.92],
])(
  "60 turns of %s with %s are cut only at %j, and read the cache",
  async (model, context, planned, share) => {
    const { requests, usage } = await play(configOf({ model, context }), Array(60).fill(plain));
    expect(cuts(requests)).toEqual(planned);
    expect(usage.cacheRead / (usage.cacheRead + usage.cacheWrite + usage.input)).toBeGreaterThan(share);
    const tokens = requests.map(
      ({ usage }) => usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
    );
    expect(Math.max(...tokens) < 60_000).toBe(context !== "append");
  },
);

test.each([...MODELS.keys()])("%s takes a look check's requests", async (model) => {
  const { requests } = await play(createJudgeConfig(specOf({ model }), CATALOG), [plain, plain]);
  expect(requests).toMatchObject([{ look: true }, { look: true, turn: 2 }]);
});
