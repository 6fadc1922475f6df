// How a row goes from one part to the next, and who does a part that is missing.

import {
  canAgentContinue,
  countTry,
  currentPart,
  lookUp,
  markInDoubt,
  runAgent,
  whyNotDone,
} from "./commands.js";
import { complete, endDryRun, giveUp } from "./endings.js";
import type { RowState } from "./state.js";

/**
 * The waits before each new look-up of a save that does not show yet. After the last, the row lets other rows go first.
 */
export const LAG_MS = [500, 1500, 4000];

export function beginPart(state: RowState): RowState {
  return state.part === state.plan.parts.length ? afterLastPart(state) : restartPart(state);
}

export function restartPart(state: RowState, afterMs = 0): RowState {
  const { saves, hasLookUp } = currentPart(state);
  return saves || hasLookUp ? lookUp(state, afterMs) : doPart(state);
}

export function nextPart(state: RowState, read: RowState["read"]): RowState {
  const part = state.part + 1;
  return beginPart({
    ...state,
    part,
    read: { ...state.read, ...read },
    wasAbsent: false,
    wasDeferred: false,
    tries: {},
  });
}

/** Decides who does the current part, which is known to be missing or has no look-up. */
export function doPart(state: RowState): RowState {
  const { plan, agent, halt, routineFault } = state;
  const hasAgentFinished = agent?.job === "enter" && agent.outcome.kind === "finished";
  if (hasAgentFinished && !currentPart(state).saves) return nextPart({ ...state, by: "model" }, {});
  if (halt) return giveUp(state, halt.reason);
  // Only the first part needs a witness. By a later part, the look-ups have just found this row's earlier parts.
  if (state.needsWitness && state.part === 0 && state.wasAbsent)
    return { ...state, command: { do: "find_witness" } };
  if (plan.hasSteps && routineFault === undefined) return { ...state, command: { do: "run_steps" } };
  if (canAgentContinue(state)) return runAgent(state, "enter");
  if (hasAgentFinished)
    return giveUp(
      state,
      "The model said that it was done, but sent nothing, and the look-up does not find it.",
    );
  const lacksKey = routineFault
    ? `${routineFault} Without an API key, the model cannot take over.`
    : "It needs the model, and the worker has no API key.";
  return giveUp(state, whyNotDone(state, plan.dryRun || plan.isTrial ? (routineFault ?? "") : lacksKey));
}

function afterLastPart(state: RowState): RowState {
  const { plan, by, agent, lacksFiles } = state;
  if (plan.dryRun) return by ? endDryRun(state) : complete(state);
  if (agent?.job === "enter" && agent.outcome.kind === "finished") return complete(state);
  // The record is in the app, so the model may only do what needs no further save, such as reading the output.
  const isModelsRow = by === "model" || (!by && !plan.hasSteps);
  const hasMore = plan.needsReading || lacksFiles || (by === "model" && plan.hasFinalChecks);
  return isModelsRow && hasMore && canAgentContinue(state) ? runAgent(state, "read") : verify(state);
}

export function afterReading(state: RowState): RowState {
  const { agent, by } = state;
  if (agent?.outcome.kind === "finished") return complete(state);
  if (canAgentContinue(state)) return runAgent(state, "read");
  // The row is in the app. If the fence kept the model from saving it again, that does not count as a failure.
  if (by || agent?.wasFenced) return verify(state);
  return giveUp({ ...state, done: [] }, whyNotDone(state, "The model did not finish."));
}

/** Runs the checks that are not part of any look-up, unless the row was in the app before this task. */
function verify(state: RowState): RowState {
  const { plan, by, hadDoubt, lacksFiles } = state;
  const isNeeded = lacksFiles || (plan.hasFinalChecks && (by !== undefined || hadDoubt));
  return isNeeded ? { ...state, command: { do: "verify", afterMs: 0 } } : complete(state);
}

export function afterFailedChecks(before: RowState, failure: string): RowState {
  const [state, waitMs] = countTry(before, "lagging", before.by === "routine" ? LAG_MS : []);
  if (waitMs !== undefined) return { ...state, command: { do: "verify", afterMs: waitMs } };
  const why = `Its checks do not pass: ${failure}`;
  return state.by || state.hadDoubt
    ? giveUp(markInDoubt(state, state.done), why)
    : giveUp({ ...state, done: [] }, why);
}
