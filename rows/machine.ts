// A row's state machine: a pure function that makes every decision. workflows/row.ts carries out its commands.
import type { StepFailure } from "../routines/failure.js";
import { afterTrial } from "./adoption.js";
import {
  BACKOFF_MS,
  countTry,
  currentPart,
  isAgentAtWork,
  lookUp,
  markInDoubt,
  remainingParts,
  runAgent,
} from "./commands.js";
import { complete, endDryRun, giveUp } from "./endings.js";
import { afterLookUp, afterWitness } from "./look-ups.js";
import { afterFailedChecks, afterReading, beginPart, doPart, nextPart, restartPart } from "./parts.js";
import { combineSaves } from "./save.js";
import type { RowEvent, RowMemory, RowPlan, RowState, StepsOutcome } from "./state.js";

export function start(plan: RowPlan, memory: RowMemory): RowState {
  const names = plan.parts.filter(({ saves }) => saves).map(({ name }) => name);
  // A remembered part that the routine no longer has may have become any of its current parts.
  const isKnown = (name: string) => names.includes(name);
  // Without look-ups, we cannot tell which of the current parts an earlier routine's finished parts cover.
  const isProgressUnknown = !memory.done.every(isKnown) && !plan.parts.some(({ hasLookUp }) => hasLookUp);
  const inDoubt = memory.inDoubt.every(isKnown) && !isProgressUnknown ? memory.inDoubt : names;
  return beginPart({
    plan,
    done: memory.done.filter(isKnown),
    inDoubt,
    command: { do: "look_up", afterMs: 0, aside: false },
    part: 0,
    read: {},
    ran: [],
    entered: [],
    routineFault: plan.fault,
    hadDoubt: inDoubt.length > 0,
    wasAbsent: false,
    lacksFiles: false,
    signedOut: false,
    needsWitness: false,
    wasDeferred: false,
    tries: {},
    wastedSaves: 0,
  });
}

export function next(state: RowState, event: RowEvent): RowState {
  switch (event.kind) {
    case "halted":
      return { ...state, halt: state.halt ?? { state: event.state, reason: event.reason } };
    case "looked":
      return afterLookUp(state, event.presence, event.signedIn);
    case "witnessed":
      return afterWitness(state, event.presence);
    case "stepped":
      return afterSteps(state, event.outcome);
    case "worked":
      return afterAgent(state, event);
    case "tried": {
      const merged = event.trial ? afterTrial(state, event.trial) : state;
      return merged.halt ? restartPart(merged) : runAgent(merged, merged.agent?.job ?? "enter");
    }
    case "replanned": {
      const { halt, by, entered, wastedSaves } = state;
      return { ...start(event.plan, event.memory), halt, by, entered, wastedSaves };
    }
    case "verified":
      return event.failure === undefined ? complete(state) : afterFailedChecks(state, event.failure);
    case "resumed":
      return lookUp({ ...state, tries: { lagging: state.tries.lagging } });
  }
}

function afterSteps(before: RowState, outcome: StepsOutcome): RowState {
  const state: RowState = { ...before, actor: "routine" };
  if (outcome.kind === "stopped") return afterFailedStep(state, outcome.failure);
  const { name, saves } = currentPart(state);
  if (outcome.kind === "saved")
    return lookUp({
      ...markInDoubt(state, [name]),
      ran: [...state.ran, name],
      save: outcome.save,
      read: { ...state.read, ...outcome.read },
    });
  if (saves) return endDryRun(state);
  return nextPart(
    {
      ...state,
      ran: [...state.ran, name],
      by: state.plan.parts.some((part) => part.saves) ? state.by : "routine",
    },
    outcome.read,
  );
}

/** Nothing has been saved, so the part can begin again from a fresh look-up. */
function afterFailedStep(before: RowState, { cause, detail }: StepFailure): RowState {
  if (cause === "bad_value" || cause === "denied") return giveUp(before, detail, "none");
  if (cause === "sign_in_refused") return giveUp(before, detail);
  if (cause === "disapproved") return giveUp(before, detail, "fatal");
  if (cause === "unsupervised" || (cause === "broken" && before.plan.isTrial))
    return restartPart({ ...before, routineFault: detail });
  // Even a mismatch or a broken step gets one retry, since a late redraw or a one-time notice may have caused it.
  const isTransient = cause !== "mismatch" && cause !== "broken";
  const [state, waitMs] = countTry(before, `steps:${cause}`, isTransient ? BACKOFF_MS : [0]);
  if (waitMs !== undefined || state.halt) return restartPart(state, waitMs);
  if (cause === "broken" || cause === "signed_out") return restartPart({ ...state, routineFault: detail });
  return giveUp(state, detail, cause === "mismatch" ? "none" : "suspect");
}

function afterAgent(
  before: RowState,
  { outcome, save, wasFenced }: Extract<RowEvent, { kind: "worked" }>,
): RowState {
  if (before.command.do !== "run_agent") throw new Error("The model has worked unasked.");
  const { job, turnByTurn } = before.command;
  const agent = { job, outcome, wasFenced: wasFenced || before.agent?.wasFenced };
  const state: RowState = { ...before, agent, actor: job === "enter" ? "model" : before.actor };
  // A request that the model sends while it signs in counts as a save only if it has the row's key.
  const isSave = job === "enter" && save !== undefined && (save.hasKey || !turnByTurn);
  const sent = isSave
    ? { ...markInDoubt(state, remainingParts(state)), save: combineSaves(state.save, save) }
    : state;
  if (outcome.kind === "proposed" && !state.halt) return { ...sent, command: { do: "try_routine" } };
  if (job === "read") return afterReading(state);
  if (job === "enter" && outcome.kind === "finished" && !currentPart(state).saves) return doPart(state);
  // The row is not looked up while the model is writing a routine. Its look-ups are unreliable then, and each trial
  // runs them anyway.
  const isWritingRoutine =
    (state.hasTried || job === "mend") && isAgentAtWork(state) && outcome.kind === "paused";
  return isWritingRoutine ? runAgent(sent, job) : restartPart(sent);
}
