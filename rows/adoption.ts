// What a row takes over from a trial of the model's routine.
import { LOST_SAVE } from "./save.js";
import type { RowState, TriedState } from "./state.js";

/** Until the model says that the goal is met, nobody knows that a new routine's parts are all there is to do. */
const REST_OF_THE_GOAL = { name: "", saves: true, hasLookUp: false };

/** From a trial that has saved or found something on, the row goes by that routine's parts and look-ups. */
export function afterTrial(row: RowState, trial: TriedState): RowState {
  const state = { ...row, wastedSaves: trial.wastedSaves, hasTried: true };
  const hasRun = trial.ran.length > 0;
  // Its own save counts as one with the key, whatever we saw of it.
  const save = trial.save && { ...trial.save, hasKey: true };
  if (trial.isFlawed || row.agent?.job === "read") {
    if (!hasRun) return state;
    const names = row.plan.parts.slice(row.part).flatMap(({ name, saves }) => (saves ? name : []));
    return { ...state, inDoubt: names, save: save ?? LOST_SAVE, by: "model" };
  }
  const isMended = row.agent?.job === "mend" && trial.wasAbsent;
  if (!hasRun && trial.done.length === 0 && !isMended) {
    // What the model had sent without the row's key was no save, as the look-up has now confirmed.
    const isCleared = trial.wasAbsent && trial.inDoubt.length === 0;
    return isCleared ? { ...state, inDoubt: [], save: undefined } : state;
  }

  const isWhole = trial.isRepair || !trial.plan.parts.some(({ saves }) => saves);
  const parts = [...trial.plan.parts, ...(isWhole ? [] : [REST_OF_THE_GOAL])];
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
