// How a row goes from one part to the next, and who does a part that is missing.

import { canAgentGoOn, counted, doubting, lookUp, partOf, runAgent, whyUndone } from "./commands.js";
import { complete, giveUp, tried } from "./endings.js";
import type { RowState } from "./state.js";

/** The waits before each new look for a save that does not show yet. After them, other rows go first. */
export const LAG_MS = [500, 1500, 4000];

export function beginPart(state: RowState): RowState {
  return state.part === state.plan.parts.length ? afterLastPart(state) : restartPart(state);
}

export function restartPart(state: RowState, afterMs = 0): RowState {
  const { saves, hasLookUp } = partOf(state);
  return saves || hasLookUp ? lookUp(state, afterMs) : work(state);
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

/** The part is known to be undone, or has nothing to look up. */
export function work(state: RowState): RowState {
  const { plan, agent, halt, routineFault } = state;
  const hasAgentFinished = agent?.job === "enter" && agent.outcome.kind === "finished";
  if (hasAgentFinished && !partOf(state).saves) return nextPart({ ...state, by: "model" }, {});
  if (halt) return giveUp(state, halt.reason);
  // A later part's look-up has just proved itself on the row's earlier ones.
  if (state.needsWitness && state.part === 0 && state.wasAbsent)
    return { ...state, command: { do: "find_witness" } };
  if (plan.hasSteps && routineFault === undefined) return { ...state, command: { do: "run_steps" } };
  if (canAgentGoOn(state)) return runAgent(state, "enter");
  if (hasAgentFinished)
    return giveUp(
      state,
      "The model said that it was done, but sent nothing, and the look-up does not find it.",
    );
  const lacksKey = routineFault
    ? `${routineFault} Without an API key, the model cannot take over.`
    : "It needs the model, and the worker has no API key.";
  return giveUp(state, whyUndone(state, plan.dryRun || plan.isTrial ? (routineFault ?? "") : lacksKey));
}

function afterLastPart(state: RowState): RowState {
  const { plan, by, agent, lacksFiles } = state;
  if (plan.dryRun) return by ? tried(state) : complete(state);
  if (agent?.job === "enter" && agent.outcome.kind === "finished") return complete(state);
  // The record is there, so what is left for the model is what it can do without saving again.
  const isModels = by === "model" || (!by && !plan.hasSteps);
  const hasMore = plan.needsReading || lacksFiles || (by === "model" && plan.hasFinalChecks);
  return isModels && hasMore && canAgentGoOn(state) ? runAgent(state, "read") : verify(state);
}

export function afterReading(state: RowState): RowState {
  const { agent, by } = state;
  if (agent?.outcome.kind === "finished") return complete(state);
  if (canAgentGoOn(state)) return runAgent(state, "read");
  // The row is in the app, and a model that was kept from saving it again has not failed at it.
  if (by || agent?.wasFenced) return verify(state);
  return giveUp({ ...state, done: [] }, whyUndone(state, "The model did not finish."));
}

/** Runs the checks that no look-up has, unless the row was simply there already. */
function verify(state: RowState): RowState {
  const { plan, by, hadDoubt, lacksFiles } = state;
  const isNeeded = lacksFiles || (plan.hasFinalChecks && (by !== undefined || hadDoubt));
  return isNeeded ? { ...state, command: { do: "verify", afterMs: 0 } } : complete(state);
}

export function afterFailedChecks(before: RowState, failure: string): RowState {
  const [state, waitMs] = counted(before, "lagging", before.by === "routine" ? LAG_MS : []);
  if (waitMs !== undefined) return { ...state, command: { do: "verify", afterMs: waitMs } };
  const why = `Its checks do not pass: ${failure}`;
  return state.by || state.hadDoubt
    ? giveUp(doubting(state, state.done), why)
    : giveUp({ ...state, done: [] }, why);
}
