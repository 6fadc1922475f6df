import { expect, test } from "@jest/globals";
import { TRIALS } from "./entering.js";
import { teachAndReplay } from "./taught.js";

test("a routine that a model wrote enters tickets after five decisions, and the next table after one", async () => {
  expect(await teachAndReplay(await TRIALS.requestTracker(4, 1), "request-tracker.taught.yaml")).toEqual({
    by: "model routine failed routine",
    decisions: [5, 1],
    faults: [],
  });
});
