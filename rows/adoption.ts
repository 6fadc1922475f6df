// Merges the outcome of a trial of the model's routine into the state of the row that it ran on.
import { LOST_SAVE } from "./save.js";
import type { RowState, TriedState } from "./state.js";

/** A placeholder part for whatever a new routine leaves undone. Only the model can say that the whole goal is met. */
const REST_OF_THE_GOAL = { name: "", saves: true, hasLookUp: false };

/** Once a trial has saved or found something, the row adopts that routine's parts and look-ups. */
export function afterTrial(row: RowState, trial: TriedState): RowState {
  const state = { ...row, wastedSaves: trial.wastedSaves, hasTried: true };
  const hasRun = trial.ran.length > 0;
  // A trial's save is always treated as having the row's key, whether or not we saw the key in it.
  const save = trial.save && { ...trial.save, hasKey: true };
  if (trial.isFlawed || row.agent?.job === "read") {
    if (!hasRun) return state;
    const names = row.plan.parts.slice(row.part).flatMap(({ name, saves }) => (saves ? name : []));
    return { ...state, inDoubt: names, save: save ?? LOST_SAVE, by: "model" };
  }
  const isMended = row.agent?.job === "mend" && trial.wasAbsent;
  if (!hasRun && trial.done.length === 0 && !isMended) {
    // The look-up has confirmed that the model's earlier requests, which lacked the row's key, saved nothing.
    const isDoubtCleared = trial.wasAbsent && trial.inDoubt.length === 0;
    return isDoubtCleared ? { ...state, inDoubt: [], save: undefined } : state;
  }

  const coversWholeGoal = trial.isRepair || !trial.plan.parts.some(({ saves }) => saves);
  const parts = [...trial.plan.parts, ...(coversWholeGoal ? [] : [REST_OF_THE_GOAL])];
  const part = Math.min(trial.part, parts.length - 1);
  return {
    ...state,
    plan: { ...row.plan, parts, routine: trial.plan.routine, hasSteps: false },
    agent: row.agent && { ...row.agent, job: "enter" },
    part,
    done: trial.done,
    inDoubt: trial.inDoubt,
    entered: [...row.entered, ...trial.entered],
    read: { ...row.read, ...trial.read },
    by: trial.by || hasRun ? "model" : row.by,
    save,
    wasAbsent: part === trial.part && trial.wasAbsent,
    needsWitness: false,
    tries: {},
  };
}
