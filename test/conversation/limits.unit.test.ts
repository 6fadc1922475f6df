import { expect, test } from "@jest/globals";
import { isFull } from "../../conversation/limits.js";
import { buildRequest } from "../../conversation/request.js";
import { textPart } from "../../task/log.js";
import { NO_USAGE } from "../../task/status.js";
import { addTurn, configOf, sessionOf } from "./fixtures.js";

const image = (bytes) => ({
  type: "image",
  hash: "0".repeat(64),
  mediaType: "image/png",
  bytes,
  width: 1280,
  height: 800,
});

/** Adds turns until the session is full, and says how many that took. */
function fill(session, maxTurns, parts, reply = (_turn) => ({})) {
  let turns = 0;
  while (!isFull(session, maxTurns)) addTurn(session, parts, reply(++turns));
  return turns;
}

test.each([
  [50, 47],
  [8, 5],
  [4, 2],
  [1, 1],
])("a session of %i turns asks for notes after %i", (maxTurns, turns) => {
  expect(fill(sessionOf(configOf()), maxTurns, [textPart("OK")])).toBe(turns);
});

test.each([300_000, 1_000_000, 2_500_000])(
  "screenshots of %i bytes leave three turns, not four, under 20 MB",
  (bytes) => {
    const session = sessionOf(configOf({}, { provider: "bedrock" }), [image(bytes)]);
    const sizeAfter = (turns) => {
      for (let turn = 0; turn < turns; turn++) addTurn(session, [image(bytes)]);
      const { length } = JSON.stringify(buildRequest(session, () => ""));
      return length + Math.ceil(bytes / 3) * 4 * (session.events.length / 2 + 1);
    };
    fill(session, 1000, [image(bytes)]);
    expect(sizeAfter(2)).toBeLessThan(20_000_000);
    expect(sizeAfter(1)).toBeLessThan(20_000_000);
    expect(sizeAfter(1)).toBeGreaterThan(20_000_000);
  },
);

test("a session ends three turns short of the model's limit on images, unless it prunes", () => {
  const session = (context) => sessionOf(configOf({ model: "claude-haiku-4-5", context }));
  expect(fill(session("append"), 200, [image(100), image(100)])).toBe(47);
  expect(fill(session("prune"), 200, [image(100), image(100)])).toBe(197);
});

test.each([
  ["claude-haiku-5-5", 100_000],
  ["claude-haiku-4-5", 200_000],
  ["claude-opus-5-6", 1_000_000],
])("%s ends a session shortly before %i tokens", (model, limit) => {
  const growth = 6000;
  const usage = (turn) => ({
    usage: { ...NO_USAGE, cacheRead: (turn - 1) * growth, cacheWrite: growth, output: growth },
  });
  const turns = fill(sessionOf(configOf({ model })), 1000, [textPart("OK")], usage);
  expect((turns + 4) * growth).toBeLessThanOrEqual(limit);
  expect((turns + 7) * growth).toBeGreaterThan(limit);
});

test("a session of heavy screenshots ends early, since every turn uploads them all again", () => {
  const turnsWith = (bytes) =>
    fill(sessionOf(configOf()), 50, [image(bytes)], (turn) => ({
      requestBytes: Math.ceil((turn * bytes * 4) / 3),
    }));
  expect([100_000, 300_000, 1_500_000].map(turnsWith)).toEqual([47, 43, 19]);
});

test("a session gets its first turn however heavy its opening is", () => {
  expect(isFull(sessionOf(configOf(), [image(200_000_000)]), 1)).toBe(false);
});

test.each([300_000, 1_000_000, 3_000_000])(
  "with screenshots of %i bytes, the answer is the same before a turn's results",
  (bytes) => {
    const session = sessionOf(configOf({}, { provider: "bedrock" }), [
      textPart("x".repeat(100_000)),
      image(bytes),
    ]);
    while (!isFull(session, 1000)) {
      addTurn(session, [image(bytes)]);
      expect(isFull({ ...session, events: session.events.slice(0, -1) }, 1000)).toBe(isFull(session, 1000));
    }
  },
);
