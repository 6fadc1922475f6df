// A second state machine tries the model's routine on the same row. This file starts that trial and judges its results.
import { start } from "./machine.js";
import type { PartId, RowEnding, RowPlan, RowState } from "./state.js";

/** What a row has found out about the model's routine. */
export interface TrialResults {
  /** The latest routine that passed its review, as a plan. */
  plan: RowPlan;
  /** The routine is meant to replace one that was kept earlier. */
  isRepair: boolean;
  /** What the routine still lacks before it can be kept. See `Reviewed`. */
  gap: string | undefined;
  /** The parts that have gone from absent to present by their steps. */
  proven: PartId[];
  /**
   * The versions of the first part whose look-up passed the probe: it found the real record, but no made-up or changed
   * one.
   */
  probed: PartId[];
  /** The ids of the steps that have run to their end in this row, and of the branches that they took. */
  ran: string[];
  branches: string[];
  /** Since the last trial the model has sent a request by hand, which the routine would not send for the next row. */
  isOvertaken: boolean;
}

export function beginTrial(row: RowState, results: TrialResults, saves: boolean): RowState {
  const plan = {
    ...results.plan,
    hasSteps: true,
    hasModel: false,
    isTrial: true,
    dryRun: !saves,
    needsReading: false,
    hasFinalChecks: false,
  };
  // Signing in and browsing send requests too. Only a request with the row's key can have saved a new record.
  const mayHaveSaved = row.hadDoubt || (row.save !== undefined && (row.save.hasKey || row.done.length > 0));
  // The part "" stands for the whole row, found by the task's checks alone. Then no part of the new routine may be
  // saved.
  const inDoubt = row.done.includes("") ? [""] : mayHaveSaved ? row.inDoubt : [];
  return {
    ...start(plan, { done: row.done, inDoubt }),
    save: mayHaveSaved ? row.save : undefined,
    wastedSaves: row.wastedSaves,
    needsWitness: needsProbe(results),
    halt: row.halt,
  };
}

/** Whether the first part has a look-up that has not passed the probe yet. */
export function needsProbe({ plan, probed }: TrialResults): boolean {
  const [first] = plan.parts;
  return Boolean(first?.saves && first.hasLookUp) && !probed.some((id) => isSameLookUp(id, first?.id));
}

function isSameLookUp(one: PartId, other: PartId | undefined): boolean {
  return one.way === other?.way && one.reading === other.reading;
}

export function recordTrial(results: TrialResults, trial: RowState, isProbed: boolean): TrialResults {
  const parts = trial.plan.parts.flatMap(({ id, ...part }) => (id ? { ...part, id } : []));
  const run = parts.filter(({ name }) => trial.ran.includes(name));
  const ran = [...results.ran, ...run.map(({ id }) => id.steps)];
  const [first] = parts;
  // The first part is proven even if its look-up was repaired after the save, since the probe with a made-up key has
  // shown that the look-up can report "absent".
  const mended =
    first && isProbed && trial.done.includes(first.name) && ran.includes(first.id.steps) ? [first] : [];
  const proven = run.filter(({ name, saves }) => !saves || trial.entered.includes(name));
  return {
    ...results,
    ran,
    proven: [...results.proven, ...[...proven, ...mended].map(({ id }) => id)],
    probed: [...results.probed, ...(first && isProbed ? [first.id] : [])],
    isOvertaken: results.isOvertaken && trial.plan.dryRun,
  };
}

/** Why a routine cannot be kept for later rows yet, or undefined if it can. */
export function whyNotKept(results: TrialResults): string | undefined {
  const { plan, gap, proven, isOvertaken } = results;
  const unproven = plan.parts.find(
    ({ id }) => !proven.some((other) => isSameLookUp(other, id) && other.steps === id?.steps),
  );
  if (gap) return gap;
  if (unproven) return `the part "${unproven.name}" has not gone from absent to present as it is written now`;
  if (needsProbe(results)) return "its look-up has not proved itself";
  return isOvertaken ? "the model has sent something itself after it" : undefined;
}

/** The trial's result as the model is told it. `flaw` is what the probe found wrong with the look-up. */
export function describeTrial(
  results: TrialResults,
  trial: RowState,
  { state, why }: RowEnding,
  flaw: string | undefined,
): { failed: boolean; text: string } {
  const quoted = (names: string[]) => names.map((name) => JSON.stringify(name)).join(", ");
  const { name = "" } = trial.plan.parts[trial.part] ?? {};
  const done = trial.done.length > 0 ? `In the app now: ${quoted(trial.done)}.` : "";
  const failure = (...sentences: string[]) => ({ failed: true, text: sentences.filter(Boolean).join(" ") });
  const [savedEarly] = trial.entered.filter((part) => !trial.ran.includes(part));
  if (flaw)
    return failure(flaw, trial.ran.length > 0 ? "The row has been saved, and is not saved again." : "");
  if (savedEarly)
    return failure(
      `The part "${savedEarly}" was done before its save step, so an earlier step saves. Make that one the save, and the last.`,
      done,
    );
  if (state === "unknown")
    return failure(
      `The part "${name}" stopped: ${why}`,
      "Something was sent that may have saved it, so it is not saved again. If it is in the app, mend the look-up and try again. If you see that it is not, do it by hand and finish, and the next row will try the routine.",
    );
  if (state === "pending")
    return {
      failed: false,
      text: trial.plan.parts[trial.part]
        ? `The steps of "${name}" have run up to the save, each value was read back, and nothing was saved. Compare the form with the goal, then call try_routine with save true. ${done}`.trim()
        : "The steps have run to their end. Call try_routine with save true to have that count.",
    };
  if (state !== "succeeded" && state !== "skipped")
    return failure(`The part "${name}" stopped, and is not saved: ${why}`, done);
  const whyNot = whyNotKept(results);
  const result =
    state === "skipped" && trial.ran.length === 0
      ? "Every look-up finds the row."
      : "Every part of the routine is in the app now.";
  const next = whyNot
    ? `It cannot be kept yet, since ${whyNot}. Mend that if this row lets you. Otherwise finish once the goal is met, and the next row will prove it.`
    : "If that is the whole goal, call finish, which keeps it. Otherwise add the parts that are missing.";
  return { failed: false, text: `${result} ${next}` };
}
