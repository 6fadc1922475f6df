// A row's every decision, as one pure function. workflows/row.ts carries out its commands.
import type { StepFailure } from "../routines/failure.js";
import { afterTrial } from "./adoption.js";
import { complete, giveUp, tried } from "./endings.js";
import type { Presence } from "./presence.js";
import { combine, type Save, wasRefused } from "./save.js";
import type { AgentJob, RowEvent, RowMemory, RowPlan, RowState, StepsOutcome } from "./state.js";

/** The waits before each new try where the app is slow or overloaded. They add up to two minutes. */
const BACKOFF_MS = [500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000];

/** How often a look-up that got no answer is tried again, by the cause. A wrong password must not lock the account. */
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

/** The waits before each new look for a save that does not show yet. After them, other rows go first. */
const LAG_MS = [500, 1500, 4000];

/** How long a save gets to show before its row ends without it, by whether the app has said that it failed. */
const LATE_SAVE_MS = { afterError: 3000, otherwise: 60_000 };

/** No sign-in takes more turns. Checks that still get no answer have another cause. */
const MAX_SIGN_IN_TURNS = 20;

export function start(plan: RowPlan, memory: RowMemory): RowState {
  const names = plan.parts.filter(({ saves }) => saves).map(({ name }) => name);
  // A part that the routine no longer has may be any of those that it has now.
  const isKnown = (name: string) => names.includes(name);
  // Without look-ups, nothing shows how much of the row an earlier routine's parts were.
  const isLost = !memory.done.every(isKnown) && !plan.parts.some(({ hasLookUp }) => hasLookUp);
  const inDoubt = memory.inDoubt.every(isKnown) && !isLost ? memory.inDoubt : names;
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
      const tried = event.trial ? afterTrial(state, event.trial) : state;
      return tried.halt ? restartPart(tried) : runAgent(tried, tried.agent?.job ?? "enter");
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

/** The names of the parts that the model would be doing. */
export function remainingParts({ plan, part }: RowState): string[] {
  return plan.parts.slice(part).flatMap(({ name, saves }) => (saves ? name : []));
}

function partOf({ plan, part }: RowState): RowPlan["parts"][number] {
  return plan.parts[part] ?? { name: "", saves: false, hasLookUp: false };
}

function beginPart(state: RowState): RowState {
  return state.part === state.plan.parts.length ? afterLastPart(state) : restartPart(state);
}

function restartPart(state: RowState, afterMs = 0): RowState {
  const { saves, hasLookUp } = partOf(state);
  return saves || hasLookUp ? lookUp(state, afterMs) : work(state);
}

function nextPart(state: RowState, read: RowState["read"]): RowState {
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

function lookUp(state: RowState, afterMs = 0): RowState {
  return { ...state, command: { do: "look_up", afterMs, aside: isAgentAtWork(state) || showsFault(state) } };
}

/** The page on which the model's routine stopped is what the model needs in order to mend it. */
function showsFault({ plan, routineFault, agent }: RowState): boolean {
  return Boolean(plan.learns) && routineFault !== undefined && agent === undefined;
}

/** The model has paused in the middle of the row, and its page is as it left it. */
function isAgentAtWork({ agent, halt }: RowState): boolean {
  return !halt && (agent?.outcome.kind === "paused" || agent?.outcome.kind === "rejected");
}

/** Counts a try, and gives the wait before the next. There is none once the tries are used up, or the row is halted. */
function counted(
  state: RowState,
  what: keyof RowState["tries"],
  waits: number[],
): [RowState, number | undefined] {
  const before = state.tries[what] ?? 0;
  return [
    { ...state, tries: { ...state.tries, [what]: before + 1 } },
    state.halt ? undefined : waits[before],
  ];
}

function afterLookUp(before: RowState, presence: Presence, signedIn: boolean): RowState {
  const signedOut = presence.kind === "unknown" && presence.cause === "signed_out";
  const hasSignedIn = signedIn || (before.signedOut && !signedOut);
  const state = { ...before, signedOut, needsWitness: before.needsWitness || hasSignedIn };
  const { agent, save } = state;
  if (presence.kind === "unknown") return withoutAnswer(state, presence);

  // The model is in the middle of its own save of a row that was missing, so what the app shows is not its last word.
  const isMidway =
    isAgentAtWork(state) &&
    agent?.job === "enter" &&
    agent.outcome.kind === "paused" &&
    save &&
    !wasRefused(save);
  if (isMidway && (state.wasAbsent || presence.kind === "absent")) return runAgent(state, "enter");
  switch (presence.kind) {
    case "present":
      return whenPresent(state, presence);
    case "absent":
      return whenAbsent({ ...state, wasAbsent: true }, presence.detail, hasSignedIn);
    default:
      if (!state.wasAbsent && !save) return giveUp(state, presence.detail, "none");
      return giveUp(doubting(state, [partOf(state).name]), presence.detail, "alarming");
  }
}

function whenPresent(
  before: RowState,
  { read, lacksFiles = false }: Extract<Presence, { kind: "present" }>,
): RowState {
  const { name, saves } = partOf(before);
  if (!saves) return work({ ...before, read: { ...before.read, ...read } });
  const inDoubt = before.inDoubt.filter((other) => other !== name);
  // It may have become present with no save that we saw, as where a field saves by itself.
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
  const { name, saves } = partOf(state);
  const { save, inDoubt, done } = state;
  if (!saves) return giveUp(state, detail, "none");
  if (done.includes(name))
    return giveUp(doubting(state, [name]), "It was in the app, and its look-up no longer finds it.");
  if (!inDoubt.includes(name)) return work(state);
  if (!save) return giveUp(state, "An earlier batch sent its save, and its look-up does not find it.");
  if (!wasRefused(save)) return whileLagging(state, save);

  const cleared = {
    ...state,
    inDoubt: [],
    save: undefined,
    needsWitness: true,
    wasDeferred: false,
    wastedSaves: state.wastedSaves + 1,
  };
  if (isAgentAtWork(state)) return work(cleared);
  // An app may refuse a form whose session has expired with any status.
  const [again, waitMs] = counted(
    cleared,
    "wastedSave",
    save.fate === "turned_away" || hasSignedIn ? BACKOFF_MS : [],
  );
  if (waitMs === undefined || state.agent?.job === "enter")
    return giveUp(cleared, whyUndone(state, `The app refused it: ${save.error}`));
  return lookUp(again, waitMs);
}

/** The save has left, and the look-up does not show it yet. */
function whileLagging(before: RowState, { fate, error }: Save): RowState {
  const [state, waitMs] = counted(before, "lagging", error ? [] : LAG_MS);
  if (waitMs !== undefined) return lookUp(state, waitMs);
  const hasFailed = error !== undefined && fate === "answered";
  if (!state.wasDeferred && !state.halt)
    return defer(state, hasFailed ? LATE_SAVE_MS.afterError : LATE_SAVE_MS.otherwise);
  if (hasFailed && state.wasDeferred)
    return giveUp({ ...state, inDoubt: [] }, `The app refused it: ${error}`, "none");
  const sent = fate === "unsent" ? "Its save was clicked" : "Its save was sent";
  return giveUp(
    state,
    whyUndone(state, `${sent}, and its look-up does not find it.${error ? ` The app said: ${error}` : ""}`),
  );
}

/** The model's page goes with the desktop. */
function defer(state: RowState, atLeastMs: number): RowState {
  const agent =
    state.agent && isAgentAtWork(state)
      ? { ...state.agent, outcome: { kind: "lost" } as const }
      : state.agent;
  return { ...state, agent, wasDeferred: true, command: { do: "defer", atLeastMs } };
}

function withoutAnswer(state: RowState, presence: Extract<Presence, { kind: "unknown" }>): RowState {
  const { cause, detail, isCheckInvalid } = presence;
  const { plan, save, agent } = state;
  // Deskhand's own record keeps such a row from being done twice, so a file that was written is evidence enough.
  if (cause === "inconclusive" && !isCheckInvalid && plan.offline && plan.hasSteps && !agent) {
    if (!save) return work(state);
    if (save.fate === "answered")
      return nextPart({ ...state, inDoubt: [], save: undefined, by: "routine" }, {});
  }
  if (cause === "inconclusive") return withoutEvidence(state, detail);
  if (cause === "signed_out" && canAgentGoOn(state)) return signInByAgent(state, detail);
  const [again, waitMs] = counted(state, `lookUp:${cause}`, BACKOFF_MS.slice(0, LOOK_UP_RETRIES[cause]));
  if (waitMs !== undefined) return lookUp(again, waitMs);
  const isMendable =
    state.plan.learns && partOf(state).hasLookUp && (cause === "broken" || cause === "mismatch");
  if (isMendable && canAgentGoOn(state)) return runAgent({ ...state, routineFault: detail }, "mend");
  // Other rows may renew the login, and the app may come back.
  if (state.save && !state.wasDeferred && !state.halt) return defer(state, LATE_SAVE_MS.otherwise);
  return giveUp(state, whyUndone(state, `It could not be looked up. ${detail}`));
}

/** No look-up can tell, so the model's word and the task's checks are all that there is. */
function withoutEvidence(state: RowState, detail: string): RowState {
  const { agent, plan } = state;
  // A routine that the model has tried may have found all of the row there already.
  const wasThere = state.done.length > 0 && !state.by && !state.save;
  if (agent?.job === "enter" && agent.outcome.kind === "finished")
    return complete({ ...state, inDoubt: [], by: wasThere ? undefined : "model" });
  if (agent?.job === "enter" && isAgentAtWork(state)) return runAgent(state, "enter");
  if (state.inDoubt.length > 0) return giveUp(state, whyUndone(state, `Its task was interrupted. ${detail}`));
  return plan.hasSteps ? giveUp(state, detail) : work(state);
}

function canAgentGoOn({ plan, agent, halt }: RowState): boolean {
  const hasEnded = agent?.outcome.kind === "finished" || agent?.outcome.kind === "gave_up";
  return plan.hasModel && !plan.dryRun && !halt && !hasEnded;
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

function afterWitness(state: RowState, presence: Presence | undefined): RowState {
  if (!presence) return work({ ...state, needsWitness: false });
  if (presence.kind === "unknown") return withoutAnswer(state, presence);
  if (presence.kind !== "absent") return lookUp({ ...state, needsWitness: false });
  return giveUp(
    state,
    "The look-up no longer finds a row that is known to be there, so it cannot show that this one is missing.",
    "alarming",
  );
}

/** The part is known to be undone, or has nothing to look up. */
function work(state: RowState): RowState {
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

function runAgent(state: RowState, job: AgentJob, turnByTurn = false): RowState {
  return { ...state, command: { do: "run_agent", job, turnByTurn } };
}

function afterSteps(before: RowState, outcome: StepsOutcome): RowState {
  const state: RowState = { ...before, actor: "routine" };
  if (outcome.kind === "stopped") return afterFailedStep(state, outcome.failure);
  const { name, saves } = partOf(state);
  if (outcome.kind === "saved")
    return lookUp({
      ...doubting(state, [name]),
      ran: [...state.ran, name],
      save: outcome.save,
      read: { ...state.read, ...outcome.read },
    });
  if (saves) return tried(state);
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
  // A redraw that came late, or a notice that shows once, is gone on a second try.
  const isPassing = cause !== "mismatch" && cause !== "broken";
  const [state, waitMs] = counted(before, `steps:${cause}`, isPassing ? BACKOFF_MS : [0]);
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
  // What the model sends while it signs in is no save, unless it has the row's key.
  const isSave = job === "enter" && save !== undefined && (save.hasKey || !turnByTurn);
  const sent = isSave
    ? { ...doubting(state, remainingParts(state)), save: combine(state.save, save) }
    : state;
  if (outcome.kind === "proposed" && !state.halt) return { ...sent, command: { do: "try_routine" } };
  if (job === "read") return afterReading(state);
  if (job === "enter" && outcome.kind === "finished" && !partOf(state).saves) return work(state);
  // While the model works on a routine, its look-ups are not to be relied on, and each trial runs them anyway.
  const isWriting = (state.hasTried || job === "mend") && isAgentAtWork(state) && outcome.kind === "paused";
  return isWriting ? runAgent(sent, job) : restartPart(sent);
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

function afterReading(state: RowState): RowState {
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

function afterFailedChecks(before: RowState, failure: string): RowState {
  const [state, waitMs] = counted(before, "lagging", before.by === "routine" ? LAG_MS : []);
  if (waitMs !== undefined) return { ...state, command: { do: "verify", afterMs: waitMs } };
  const why = `Its checks do not pass: ${failure}`;
  return state.by || state.hadDoubt
    ? giveUp(doubting(state, state.done), why)
    : giveUp({ ...state, done: [] }, why);
}

function doubting(state: RowState, parts: string[]): RowState {
  return { ...state, inDoubt: [...new Set([...state.inDoubt, ...parts])] };
}

/** The reason that a person or the model gave comes before what followed from it. */
function whyUndone({ halt, agent }: RowState, otherwise: string): string {
  return halt?.reason ?? (agent?.outcome.kind === "gave_up" ? agent.outcome.reason : otherwise);
}
