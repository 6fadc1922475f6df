import { expect, test } from "@jest/globals";
import { stepsOf } from "../../console/page/steps.js";
import { timeSpent } from "../../console/page/time-spent.js";

const image = (hash: string) => ({ type: "image", hash });
const call = (id: string, action: object) => ({ id, name: "computer", intent: { kind: "action", action } });
const reply = (turn: number, ...calls) => ({ kind: "reply", turn, narration: "", calls });
const result = (id: string, parts: object[], failed = false) => ({
  kind: "results",
  results: [{ call: id, failed, parts }],
});
const click = (id: string) => call(id, { action: "left_click", coordinate: [1, 2] });

/** Entries from events, each with the seconds since the start. */
const logOf = (...timed: [number, object][]) =>
  timed.map(([seconds, event], index) => ({
    hash: String(index),
    at: new Date(seconds * 1000).toISOString(),
    event,
  })) as never[];

const LOG = logOf(
  [0, { kind: "task" }],
  [2, { kind: "session", number: 1, parts: [image("first")] }],
  [5, reply(1, click("a"), call("b", { action: "zoom", region: [0, 0, 9, 9] }))],
  [6, result("a", [image("second")])],
  [
    6,
    { kind: "request", request: { id: "r1", kind: "action", text: "" }, sight: { image: image("native") } },
  ],
  [66, { kind: "decision", request: "r1", verdict: "approve" }],
  [67, result("b", [image("zoomed")])],
  [71, reply(2, click("c"))],
  [72, result("c", [], true)],
  [74, { kind: "checks", checks: [], images: [] }],
);

test("a turn is drawn on the screen that the model saw, never on a zoom or on what a person was shown", () => {
  const turns = stepsOf(LOG).filter(({ turn }) => turn);
  expect(turns.map(({ screen, after, tone }) => [screen?.hash, after?.hash, tone])).toEqual([
    ["first", "second", "plain"],
    ["second", undefined, "bad"],
  ]);
  expect(turns[0]!.calls.map(({ result }) => result?.call)).toEqual(["a", "b"]);
});

test("a decision is shown with the screenshot that it was made on", () => {
  expect(stepsOf(LOG).find(({ tone }) => tone === "person")!.screen!.hash).toBe("native");
});

test("a stretch that begins in the middle of a turn is shown from the next step on", () => {
  expect(stepsOf(LOG.slice(6)).map(({ turn }) => turn)).toEqual([2, undefined]);
});

test("all of a task's time goes to the model, the desktop, the checks or people", () => {
  expect(timeSpent(LOG)).toEqual({ model: 7_000, desktop: 5_000, checks: 2_000, people: 60_000 });
});
