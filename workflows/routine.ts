import { CancellationScope, log, sleep } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { Occasion, Replay } from "../activities/routine/choose.js";
import type { Loss } from "../activities/turn/loss.js";
import { ALL_STEPS } from "../task/routine.js";
import { shared } from "./activities.js";
import { carryOut } from "./calls.js";
import { runChecks, verify } from "./checks.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";
import { FINISHED, HANDOVER, type SessionEnd, type TaskState } from "./state.js";

const CALLS = { summary: ALL_STEPS, mayCommit: true };

/** One mishap may bring on another, as a lost desktop does a sign-in. A third is no chance, and is the model's. */
const MAX_RESTARTS = 2;

/** A routine is back at Save within seconds. A slow app gets these seconds to show that it has the row already. */
const LATE_SAVE = [2, 4, 8, 16];

/**
 * What a routine can do before the work, as long as the model has taken no turn: clear away what a mishap left of a
 * replay, and sign in. Returns the checks as they stand then.
 */
export async function getReady(run: Run, people: People, atStart: Checked): Promise<Checked | Loss> {
  const { state } = run;
  if (state.plan.routine?.note !== null || state.status.turns > 0) {
    state.mayReplay = false;
    return atStart;
  }
  const maySave = state.stopped && state.mayReplay && (await rewind(run, atStart));
  const checked = atStart.signedOut ? await signIn(run, people, atStart) : atStart;
  return maySave && !("kind" in checked) ? awaitLateSave(run, checked) : checked;
}

async function awaitLateSave(run: Run, first: Checked): Promise<Checked> {
  let checked = first;
  for (const seconds of LATE_SAVE) {
    if (workIn(checked) !== "undone") break;
    await sleep(seconds * 1000);
    checked = await runChecks(run, { look: false });
  }
  return checked;
}

/** Returns whether the app may still be saving what the replay sent it. */
async function rewind(run: Run, { signedOut }: Checked): Promise<boolean> {
  const { state } = run;
  const order = { signedOut, epoch: state.epoch };
  const rewound = await run.atDesk("Go back to the start", (host, at) => host.rewind(at, order));
  state.mayReplay = rewound !== "no";
  return rewound === "saving" || state.loss?.doubt?.calls === ALL_STEPS;
}

async function signIn(run: Run, people: People, checked: Checked): Promise<Checked | Loss> {
  const { lesson, status } = run.state;
  if (lesson) lesson.signedOut = true;
  if (!(await run.atDesk("Look for a sign-in", (host, at) => host.beginSignIn(at, status.sessions))))
    return checked;
  const outcome = await carryOut(run, people, CALLS);
  // Signing in commits nothing.
  return outcome.kind === "lost" ? { ...outcome, doubt: undefined } : runChecks(run, { look: false });
}

/**
 * Gives the task to a routine, where one fits. That is tried before the model's first turn, and after each one for as
 * long as the model only signs in.
 */
export async function tryRoutine(
  run: Run,
  people: People,
  atStart?: Checked,
): Promise<SessionEnd | undefined> {
  const { state } = run;
  const { stopped } = state;
  if (!state.mayReplay) return undefined;
  const work = workIn(atStart ?? (await runChecks(run, { look: false })));
  // The replay had saved the row before its mishap.
  if (atStart && stopped && work === "done" && (await verify(run, stopped.finish))) {
    credit(state);
    return FINISHED;
  }

  const occasion = { session: state.status.sessions, work, again: stopped !== undefined };
  const choice = await run.atDesk("Look for a routine", (host, at) => host.beginReplay(at, occasion));
  state.mayReplay = choice.kind === "later";
  if (choice.kind === "replay") return replay(run, people, choice);
  if (choice.why) note(state, `The routine was not used, since ${choice.why}.`);
  return undefined;
}

function workIn({ checks, conclusive }: Checked): Occasion["work"] {
  if (!conclusive) return "unknown";
  return checks.every(({ passed }) => passed) ? "done" : "undone";
}

/** Where the routine stops, the session ends. The next one is the model's, unless the routine may begin again. */
async function replay(run: Run, people: People, { routine, finish }: Replay): Promise<SessionEnd> {
  const { state } = run;
  const { failedFinishes } = state;
  // The checks say that the work is undone, so an earlier loss is no news to the model.
  state.loss = undefined;
  credit(state);
  const outcome = await carryOut(run, people, CALLS);
  if (outcome.kind === "finished") return outcome;

  const times = (state.stopped?.times ?? 0) + 1;
  state.stopped = finish && { times, finish };
  state.mayReplay = finish !== undefined && times <= MAX_RESTARTS;
  note(state, "The routine stopped, and the model took over.");
  if (outcome.kind === "lost") return outcome;

  if (state.failedFinishes > failedFinishes) {
    state.failedFinishes = failedFinishes;
    // A save that came late, or a login that has expired, is not the routine's fault.
    if (workIn(await runChecks(run, { look: true })) === "undone") {
      await shared("Retire the routine").retire(state.cursor, routine);
      state.mayReplay = false;
      note(state, "The routine was retired, since a check failed after it.");
    }
  }
  return HANDOVER;
}

function credit(state: TaskState): void {
  if (state.status.turns > 0) note(state, "The model signed in, and the routine did the rest.");
  else state.status.routine = { by: "routine", note: null };
}

/** Offers the model's work for learning. The task has succeeded, whatever comes of that. */
export async function teach({ state }: Run): Promise<void> {
  const { lesson, cursor } = state;
  if (!lesson || state.status.turns === 0) return;
  // Learning takes seconds. It is not worth holding a finished task up for long.
  const learning = () =>
    shared("Learn a routine", { scheduleToCloseTimeout: "5 minutes" }).learn(cursor, lesson);
  try {
    const why = await CancellationScope.nonCancellable(learning);
    if (why) note(state, `${state.status.routine?.note ?? ""} No routine was learned, since ${why}.`.trim());
  } catch (error) {
    log.warn("No routine was learned.", { error });
  }
}

function note({ status }: TaskState, text: string): void {
  status.routine = { by: "model", note: text };
}
