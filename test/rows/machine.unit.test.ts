import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { seeded } from "../../bench/support/numbers.js";
import { Simulation, type World } from "./simulation.js";

const chance = fc.constantFrom(0, 0, 0.05, 0.3);
const part = fc.option(fc.nat(2), { nil: undefined, freq: 2 });

const worlds: fc.Arbitrary<World> = fc
  .record({
    parts: fc.integer({ min: 1, max: 3 }),
    who: fc.constantFrom("routine", "model", "both"),
    before: fc.constantFrom(0, 0, 0, 1, 3),
    refused: part,
    badCell: part,
    lagMs: fc.constantFrom(0, 0, 5000, 60_000, 600_000),
    neighbours: fc.nat(35),
    chances: fc.record({
      busy: chance,
      expiry: chance,
      slow: chance,
      loss: chance,
      crash: chance,
      cancel: chance,
      broken: chance,
    }),
  })
  .map(({ parts, who, ...rest }) => ({
    ...rest,
    plan: {
      parts: Array.from({ length: parts }, (_, at) => ({ name: `part ${at}`, saves: true, hasLookUp: true })),
      hasSteps: who !== "model",
      hasModel: who !== "routine",
      dryRun: false,
      needsReading: false,
      hasFinalChecks: false,
    },
  }));

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 10_000) };

/** Whether a state is true of the app's records. One that has yet to show counts. */
function isTrue(state: string, records: number[][]): boolean {
  const parts = records.filter(({ length }) => length > 0).length;
  if (state === "succeeded" || state === "skipped") return parts === records.length;
  if (state === "partial") return parts > 0 && parts < records.length;
  return state === "unknown" || parts === 0;
}

test("through any mishaps and crashes, over five batches, nothing is entered twice and no state is false", () => {
  const seen = new Set<string>();
  const property = fc.property(worlds, fc.nat(), (world, seed) => {
    const simulation = new Simulation(world, seeded(seed).next);
    for (let batch = 0; batch < 5; batch++) {
      const state = simulation.runBatch()?.state;
      seen.add(state ?? "crashed");
      if (simulation.records.some(({ length }) => length > 1)) throw new Error("A part was entered twice.");
      // A row that has not come to look says only that it did nothing itself.
      const looked = simulation.memory.done.length >= Math.min(world.before, world.plan.parts.length);
      if (state && looked && !isTrue(state, simulation.records)) throw new Error(`"${state}" is false.`);
    }
  });
  fc.assert(property, RUNS);
  expect([...seen].sort()).toEqual([
    "cancelled",
    "crashed",
    "failed",
    "partial",
    "skipped",
    "succeeded",
    "unknown",
  ]);
});

test("once the app is calm, a good row is done unless a save of it is in doubt and has never shown", () => {
  const good = worlds.map((world) => ({
    ...world,
    refused: undefined,
    badCell: undefined,
    lagMs: world.lagMs % 60_000,
  }));
  const property = fc.property(good, fc.nat(), (world, seed) => {
    const simulation = new Simulation(world, seeded(seed).next);
    simulation.runBatch();
    const { inDoubt } = simulation.memory;
    const isLost = world.plan.parts.some(
      ({ name }, at) => inDoubt.includes(name) && simulation.records[at]!.length === 0,
    );
    simulation.calm = true;
    const { state } = simulation.runBatch()!;
    if (!(isLost ? ["unknown"] : ["succeeded", "skipped"]).includes(state))
      throw new Error(`It is ${state}.`);
  });
  fc.assert(property, RUNS);
});

test("without crashes or slow saves, a routine gets a good row through 429s, expired logins and lag in one batch", () => {
  const chances = { busy: 0.05, expiry: 0.02, slow: 0, loss: 0, crash: 0, cancel: 0, broken: 0 };
  const property = fc.property(worlds, fc.nat(), (world, seed) => {
    const plan = { ...world.plan, hasSteps: true };
    const calmer = {
      ...world,
      plan,
      chances,
      refused: undefined,
      badCell: undefined,
      lagMs: Math.min(world.lagMs, 60_000),
    };
    const ending = new Simulation(calmer, seeded(seed).next).runBatch()!;
    if (ending.state !== "succeeded" && ending.state !== "skipped") throw new Error(ending.reason!);
  });
  fc.assert(property, { ...RUNS, numRuns: 2000 });
});

test("however often the model tries a routine, over five batches nothing is entered twice and no state is false", () => {
  const seen = new Set<string>();
  const property = fc.property(worlds, fc.nat(), (world, seed) => {
    const simulation = new Simulation(
      { ...world, before: 0, teaches: true, plan: { ...world.plan, hasSteps: true } },
      seeded(seed).next,
    );
    for (let batch = 0; batch < 5; batch++) {
      const state = simulation.runBatch()?.state;
      seen.add(state ?? "crashed");
      if (simulation.records.some(({ length }) => length > 1)) throw new Error("A part was entered twice.");
      // Until the model says so, nobody knows that the routine's parts are the whole goal.
      const isTrueOfParts =
        isTrue(state!, simulation.records) ||
        (state === "partial" && isTrue("succeeded", simulation.records));
      if (state && !isTrueOfParts) throw new Error(`"${state}" is false.`);
      // A batch does not run a row again that is on record as done.
      if (state === "succeeded" || state === "skipped") break;
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 3000 });
  expect([...seen]).toEqual(expect.arrayContaining(["succeeded", "failed", "partial", "unknown"]));
});
