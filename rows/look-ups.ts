// What a row concludes from a look-up.
import type { StepFailure } from "../routines/failure.js";
import {
  BACKOFF_MS,
  canAgentContinue,
  countTry,
  currentPart,
  defer,
  isAgentAtWork,
  lookUp,
  markInDoubt,
  runAgent,
  whyNotDone,
} from "./commands.js";
import { complete, giveUp } from "./endings.js";
import { doPart, LAG_MS, nextPart } from "./parts.js";
import type { Presence } from "./presence.js";
import { type Save, wasRefused } from "./save.js";
import type { RowState } from "./state.js";

/** How often a failed look-up is retried, by cause. A refused sign-in gets no retry, which could lock the account. */
const LOOK_UP_RETRIES: Record<StepFailure["cause"], number> = {
  unavailable: BACKOFF_MS.length,
  interrupted: BACKOFF_MS.length,
  signed_out: 4,
  broken: 1,
  mismatch: 1,
  bad_value: 0,
  denied: 0,
  unsupervised: 0,
  disapproved: 0,
  sign_in_refused: 0,
};

/** How long we wait for a save to show up before the row ends. The wait is short if the app reported an error. */
const LATE_SAVE_MS = { afterError: 3000, otherwise: 60_000 };

/** No real sign-in takes more turns than this. If the checks still get no answer, the cause is something else. */
const MAX_SIGN_IN_TURNS = 20;

export function afterLookUp(before: RowState, presence: Presence, signedIn: boolean): RowState {
  const signedOut = presence.kind === "unknown" && presence.cause === "signed_out";
  const hasSignedIn = signedIn || (before.signedOut && !signedOut);
  const state = { ...before, signedOut, needsWitness: before.needsWitness || hasSignedIn };
  const { agent, save } = state;
  if (presence.kind === "unknown") return afterFailedLookUp(state, presence);

  // The model is in the middle of saving a row that was missing, so what the app shows now is not final.
  const isModelMidSave =
    isAgentAtWork(state) &&
    agent?.job === "enter" &&
    agent.outcome.kind === "paused" &&
    save &&
    !wasRefused(save);
  if (isModelMidSave && (state.wasAbsent || presence.kind === "absent")) return runAgent(state, "enter");
  switch (presence.kind) {
    case "present":
      return whenPresent(state, presence);
    case "absent":
      return whenAbsent({ ...state, wasAbsent: true }, presence.detail, hasSignedIn);
    default:
      if (!state.wasAbsent && !save) return giveUp(state, presence.detail, "none");
      return giveUp(markInDoubt(state, [currentPart(state).name]), presence.detail, "alarming");
  }
}

function whenPresent(
  before: RowState,
  { read, lacksFiles = false }: Extract<Presence, { kind: "present" }>,
): RowState {
  const { name, saves } = currentPart(before);
  if (!saves) return doPart({ ...before, read: { ...before.read, ...read } });
  const inDoubt = before.inDoubt.filter((other) => other !== name);
  // A part that was absent and is now present is our work even if we saw no save, since some fields save by themselves.
  const isOurs = before.save !== undefined || before.wasAbsent;
  const state = {
    ...before,
    inDoubt,
    done: [...new Set([...before.done, name])],
    entered: before.wasAbsent ? [...before.entered, name] : before.entered,
    by: isOurs && before.by !== "model" ? (before.actor ?? before.by) : before.by,
    save: inDoubt.length > 0 ? before.save : undefined,
    lacksFiles,
  };
  return nextPart(state, read);
}

function whenAbsent(state: RowState, detail: string, hasSignedIn: boolean): RowState {
  const { name, saves } = currentPart(state);
  const { save, inDoubt, done } = state;
  if (!saves) return giveUp(state, detail, "none");
  if (done.includes(name))
    return giveUp(markInDoubt(state, [name]), "It was in the app, and its look-up no longer finds it.");
  if (!inDoubt.includes(name)) return doPart(state);
  if (!save) return giveUp(state, "An earlier batch sent its save, and its look-up does not find it.");
  if (!wasRefused(save)) return waitForLateSave(state, save);

  const cleared = {
    ...state,
    inDoubt: [],
    save: undefined,
    needsWitness: true,
    wasDeferred: false,
    wastedSaves: state.wastedSaves + 1,
  };
  if (isAgentAtWork(state)) return doPart(cleared);
  // An app may answer an expired session with any status, so a refusal is also retried if we just had to sign in.
  const [again, waitMs] = countTry(
    cleared,
    "wastedSave",
    save.fate === "turned_away" || hasSignedIn ? BACKOFF_MS : [],
  );
  if (waitMs === undefined || state.agent?.job === "enter")
    return giveUp(cleared, whyNotDone(state, `The app refused it: ${save.error}`));
  return lookUp(again, waitMs);
}

/** The save was sent, but the look-up does not show it yet. The row looks again, then defers, then gives up. */
function waitForLateSave(before: RowState, { fate, error }: Save): RowState {
  const [state, waitMs] = countTry(before, "lagging", error ? [] : LAG_MS);
  if (waitMs !== undefined) return lookUp(state, waitMs);
  const hasFailed = error !== undefined && fate === "answered";
  if (!state.wasDeferred && !state.halt)
    return defer(state, hasFailed ? LATE_SAVE_MS.afterError : LATE_SAVE_MS.otherwise);
  if (hasFailed && state.wasDeferred)
    return giveUp({ ...state, inDoubt: [] }, `The app refused it: ${error}`, "none");
  const sent = fate === "unsent" ? "Its save was clicked" : "Its save was sent";
  return giveUp(
    state,
    whyNotDone(state, `${sent}, and its look-up does not find it.${error ? ` The app said: ${error}` : ""}`),
  );
}

function afterFailedLookUp(state: RowState, presence: Extract<Presence, { kind: "unknown" }>): RowState {
  const { cause, detail, isCheckInvalid } = presence;
  const { plan, save, agent } = state;
  // An offline row has no server to ask. Deskhand's own record keeps it from being done twice, so a written file is
  // enough evidence.
  if (cause === "inconclusive" && !isCheckInvalid && plan.offline && plan.hasSteps && !agent) {
    if (!save) return doPart(state);
    if (save.fate === "answered")
      return nextPart({ ...state, inDoubt: [], save: undefined, by: "routine" }, {});
  }
  if (cause === "inconclusive") return afterInconclusiveLookUp(state, detail);
  if (cause === "signed_out" && canAgentContinue(state)) return signInByAgent(state, detail);
  const [again, waitMs] = countTry(state, `lookUp:${cause}`, BACKOFF_MS.slice(0, LOOK_UP_RETRIES[cause]));
  if (waitMs !== undefined) return lookUp(again, waitMs);
  const isRepairable =
    state.plan.learns && currentPart(state).hasLookUp && (cause === "broken" || cause === "mismatch");
  if (isRepairable && canAgentContinue(state)) return runAgent({ ...state, routineFault: detail }, "mend");
  // The row waits, since another row may renew the login and the app may come back.
  if (state.save && !state.wasDeferred && !state.halt) return defer(state, LATE_SAVE_MS.otherwise);
  return giveUp(state, whyNotDone(state, `It could not be looked up. ${detail}`));
}

/** No look-up can tell whether the row is in the app, so we rely on the model's report and the task's checks. */
function afterInconclusiveLookUp(state: RowState, detail: string): RowState {
  const { agent, plan } = state;
  // A trial of the model's routine may have found that the whole row was in the app already.
  const wasThere = state.done.length > 0 && !state.by && !state.save;
  if (agent?.job === "enter" && agent.outcome.kind === "finished")
    return complete({ ...state, inDoubt: [], by: wasThere ? undefined : "model" });
  if (agent?.job === "enter" && isAgentAtWork(state)) return runAgent(state, "enter");
  if (state.inDoubt.length > 0)
    return giveUp(state, whyNotDone(state, `Its task was interrupted. ${detail}`));
  return plan.hasSteps ? giveUp(state, detail) : doPart(state);
}

function signInByAgent(before: RowState, detail: string): RowState {
  const signInTurns = (before.tries.signInTurns ?? 0) + 1;
  const state = { ...before, tries: { ...before.tries, signInTurns } };
  const { plan, agent, inDoubt, done, routineFault } = state;
  const isAtWork =
    agent?.job === "enter" && isAgentAtWork(state) && (agent.outcome.kind === "paused" || !state.save);
  const mayEnter =
    isAtWork || (inDoubt.length === 0 && done.length === 0 && (!plan.hasSteps || routineFault !== undefined));
  if (signInTurns > MAX_SIGN_IN_TURNS) return giveUp(state, `It could not be looked up. ${detail}`);
  return runAgent(state, mayEnter ? "enter" : "sign_in", true);
}

export function afterWitness(state: RowState, presence: Presence | undefined): RowState {
  if (!presence) return doPart({ ...state, needsWitness: false });
  if (presence.kind === "unknown") return afterFailedLookUp(state, presence);
  if (presence.kind !== "absent") return lookUp({ ...state, needsWitness: false });
  return giveUp(
    state,
    "The look-up no longer finds a row that is known to be there, so it cannot show that this one is missing.",
    "alarming",
  );
}
