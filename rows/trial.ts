// The model's routine is tried by a second machine, on the same row. This is how that begins, and what comes of it.
import { start } from "./machine.js";
import type { PartId, RowEnding, RowPlan, RowState } from "./state.js";

/** What a row has found out about the model's routine. */
export interface TrialResults {
  /** The latest routine that passed its review, as a plan. */
  plan: RowPlan;
  /** It is to take the place of one that was kept. */
  isRepair: boolean;
  /** See `Reviewed`. */
  gap: string | undefined;
  /** The parts that have gone from absent to present by their steps. */
  proven: PartId[];
  /** The first parts whose look-up has found a record, and neither a made-up nor a changed one. */
  probed: PartId[];
  /** The ids of the steps that have run to their end in this row, and of the branches that they took. */
  ran: string[];
  branches: string[];
  /** Since the last trial the model has sent something itself, which the routine would not do for the next row. */
  isOvertaken: boolean;
}

export function beginTrial(row: RowState, lesson: TrialResults, saves: boolean): RowState {
  const plan = {
    ...lesson.plan,
    hasSteps: true,
    hasModel: false,
    isTrial: true,
    dryRun: !saves,
    needsReading: false,
    hasFinalChecks: false,
  };
  // Signing in and looking around send requests too, but a new record's save has its key.
  const mayHaveSaved = row.hadDoubt || (row.save !== undefined && (row.save.hasKey || row.done.length > 0));
  // Where only the task's checks have found the row, no part of any name may be saved again.
  const inDoubt = row.done.includes("") ? [""] : mayHaveSaved ? row.inDoubt : [];
  return {
    ...start(plan, { done: row.done, inDoubt }),
    save: mayHaveSaved ? row.save : undefined,
    wastedSaves: row.wastedSaves,
    needsWitness: needsProbe(lesson),
    halt: row.halt,
  };
}

/** Whether the first part has a look-up that has yet to prove itself. */
export function needsProbe({ plan, probed }: TrialResults): boolean {
  const [first] = plan.parts;
  return Boolean(first?.saves && first.hasLookUp) && !probed.some((id) => isSameLookUp(id, first?.id));
}

function isSameLookUp(one: PartId, other: PartId | undefined): boolean {
  return one.way === other?.way && one.reading === other.reading;
}

export function learnFrom(lesson: TrialResults, trial: RowState, isProbed: boolean): TrialResults {
  const parts = trial.plan.parts.flatMap(({ id, ...part }) => (id ? { ...part, id } : []));
  const run = parts.filter(({ name }) => trial.ran.includes(name));
  const ran = [...lesson.ran, ...run.map(({ id }) => id.steps)];
  const [first] = parts;
  // A made-up key has shown that the first look-up can say "absent", even if it was mended after the save.
  const mended =
    first && isProbed && trial.done.includes(first.name) && ran.includes(first.id.steps) ? [first] : [];
  const proven = run.filter(({ name, saves }) => !saves || trial.entered.includes(name));
  return {
    ...lesson,
    ran,
    proven: [...lesson.proven, ...[...proven, ...mended].map(({ id }) => id)],
    probed: [...lesson.probed, ...(first && isProbed ? [first.id] : [])],
    isOvertaken: lesson.isOvertaken && trial.plan.dryRun,
  };
}

/** Why a routine cannot be replayed yet. Undefined where it can. */
export function whyNotKept(lesson: TrialResults): string | undefined {
  const { plan, gap, proven, isOvertaken } = lesson;
  const unproven = plan.parts.find(
    ({ id }) => !proven.some((other) => isSameLookUp(other, id) && other.steps === id?.steps),
  );
  if (gap) return gap;
  if (unproven) return `the part "${unproven.name}" has not gone from absent to present as it is written now`;
  if (needsProbe(lesson)) return "its look-up has not proved itself";
  return isOvertaken ? "the model has sent something itself after it" : undefined;
}

/** What the model is told. `flaw` is what a probe has found wrong with the look-up. */
export function describeTrial(
  lesson: TrialResults,
  trial: RowState,
  { state, why }: RowEnding,
  flaw: string | undefined,
): { failed: boolean; text: string } {
  const quoted = (names: string[]) => names.map((name) => JSON.stringify(name)).join(", ");
  const { name = "" } = trial.plan.parts[trial.part] ?? {};
  const done = trial.done.length > 0 ? `In the app now: ${quoted(trial.done)}.` : "";
  const failure = (...sentences: string[]) => ({ failed: true, text: sentences.filter(Boolean).join(" ") });
  const [early] = trial.entered.filter((part) => !trial.ran.includes(part));
  if (flaw)
    return failure(flaw, trial.ran.length > 0 ? "The row has been saved, and is not saved again." : "");
  if (early)
    return failure(
      `The part "${early}" was done before its save step, so an earlier step saves. Make that one the save, and the last.`,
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
  const lack = whyNotKept(lesson);
  const result =
    state === "skipped" && trial.ran.length === 0
      ? "Every look-up finds the row."
      : "Every part of the routine is in the app now.";
  const next = lack
    ? `It cannot be kept yet, since ${lack}. Mend that if this row lets you. Otherwise finish once the goal is met, and the next row will prove it.`
    : "If that is the whole goal, call finish, which keeps it. Otherwise add the parts that are missing.";
  return { failed: false, text: `${result} ${next}` };
}
