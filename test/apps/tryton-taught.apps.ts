import { expect, test } from "@jest/globals";
import { TRIALS } from "./entering.js";
import { teachAndReplay } from "./taught.js";

test("a routine that a model wrote enters, attaches and posts an invoice after at most twelve decisions, and the next table after one", async () => {
  const { by, decisions, faults } = await teachAndReplay(await TRIALS.tryton(2, 0), "tryton.taught.yaml");
  expect([by, decisions[1], faults]).toEqual(["model routine", 1, []]);
  expect(decisions[0]).toBeLessThanOrEqual(12);
}, 600_000);
