import { BetaAbstractComputerToolset20260801 } from "@anthropic-ai/sdk/helpers/beta/toolsets";
import { expect, test } from "@jest/globals";
import { buildRequest } from "../../conversation/request.js";
import { textPart } from "../../task/log.js";
import { NO_USAGE } from "../../task/status.js";
import { addTurn, configOf, sessionOf, storeImage } from "./fixtures.js";

const image = (number) => storeImage(Buffer.from(`screen ${number}`), { width: 1280, height: 800 });
const request = (session) => buildRequest(session, ({ hash }) => hash);
const shown = (session) => JSON.stringify(request(session)).match(/(?<="data":")\w+/g);
const discarded = (cause) => ({ kind: "discarded", cause, why: "", usage: NO_USAGE });

test("results come first and in the calls' order, then notices and people's words, and nothing else", () => {
  const session = sessionOf(configOf());
  const intent = { kind: "invalid", problem: "" };
  const calls = [
    { id: "toolu_1", name: "left_click", toolset: "computer", intent },
    { id: "b", name: "bash", intent },
    { id: "c", name: "key", toolset: "computer", intent },
  ];
  addTurn(session, [], { calls });
  session.add(
    { kind: "tell", text: "Use the \ud83d second tab.", by: "ann" },
    { kind: "decision", request: "r1", verdict: "deny", text: "unsent" },
    { kind: "results", results: [{ call: "b", failed: true, parts: [textPart("No."), image(1)] }], ms: 0 },
    { kind: "notice", parts: [textPart(" "), textPart("C:\\ud83d 😎")] },
  );
  const text = (words) => ({ type: "text", text: words });
  expect(request(session).messages.at(-1).content).toEqual([
    { type: "tool_result", tool_use_id: "toolu_1", toolset_name: "computer", content: [text("OK")] },
    { type: "tool_result", tool_use_id: "b", is_error: true, content: [text("No.")] },
    expect.objectContaining({
      tool_use_id: "c",
      is_error: true,
      content: [text(expect.stringMatching(/may not have run/))],
    }),
    text(expect.stringMatching(/says:\nUse the \ufffd second tab\.$/)),
    { ...text("C:\\ud83d 😎"), cache_control: { type: "ephemeral" } },
  ]);
});

test("a screenshot's result is the one that the SDK's own class builds", async () => {
  class Camera extends BetaAbstractComputerToolset20260801 {
    screenshot() {
      return { data: image(1).hash };
    }
  }
  const session = sessionOf(configOf());
  addTurn(session, [image(1)]);
  const block = { type: "tool_use", id: "toolu_1", name: "screenshot", toolset_name: "computer", input: {} };
  const [{ cache_control: _mark, ...result }] = request(session).messages.at(-1).content;
  expect(result).toEqual(await new Camera().toolResult(block));
});

test("pruning keeps three screenshots, every 25 turns, and appending keeps all", () => {
  const sessions = ["prune", "append"].map((context) =>
    sessionOf(configOf({ model: "claude-opus-5", context }), [image(0)]),
  );
  const counts = [];
  for (let turn = 1; turn <= 51; turn++) {
    for (const session of sessions) addTurn(session, [image(turn)]);
    counts[turn] = shown(sessions[0]).length;
  }
  expect([24, 25, 26, 49, 50].map((turn) => counts[turn])).toEqual([25, 3, 4, 27, 3]);
  expect(shown(sessions[0])).toEqual([48, 49, 50, 51].map((turn) => image(turn).hash));
  expect(shown(sessions[1])).toHaveLength(52);
});

test("a screenshot that arrives between two tries of a pruned turn prunes nothing more", () => {
  const session = sessionOf(configOf({ model: "claude-opus-5" }));
  for (let turn = 1; turn <= 25; turn++) addTurn(session, [image(turn)]);
  const before = shown(session);
  session.add(discarded("broken"), { kind: "notice", parts: [image(99)] });
  expect(shown(session)).toEqual([...before, image(99).hash]);
});

test.each([
  ["claude-opus-5-6", 64_000, 128_000],
  ["claude-haiku-4-5", 32_000, 64_000],
])("%s gets all the tokens that it allows after a reply was cut off", (model, usual, raised) => {
  const session = sessionOf(configOf({ model }));
  session.add(discarded("broken"));
  expect(request(session).max_tokens).toBe(usual);
  session.add(discarded("cut_off"));
  expect(request(session).max_tokens).toBe(raised);
});
