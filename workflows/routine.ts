import { CancellationScope, log } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { Occasion } from "../activities/routine/choose.js";
import type { Hash } from "../task/log.js";
import { ALL_STEPS } from "../task/routine.js";
import { shared } from "./activities.js";
import { carryOut } from "./calls.js";
import { runChecks } from "./checks.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";
import { HANDOVER, type SessionEnd, type TaskState } from "./state.js";

const CALLS = { summary: ALL_STEPS, mayCommit: true };

/**
 * Gives the task to a routine, where one fits. That is tried before the model's first turn, and after each
 * one for as long as the model only signs in. Where the routine stops, the next session is the model's.
 */
export async function tryRoutine(
  run: Run,
  people: People,
  atStart?: Checked,
): Promise<SessionEnd | undefined> {
  const { state } = run;
  // What the model did in an earlier session is out of sight.
  if (atStart && state.status.turns > 0) state.mayReplay = false;
  if (!state.mayReplay) return undefined;
  const work = workIn(atStart ?? (await runChecks(run, { look: false })));
  if (atStart && state.lesson) state.lesson.signedOut = work === "unknown";

  const occasion = { session: state.status.sessions, work };
  const choice = await run.atDesk("Look for a routine", (host, at) => host.beginReplay(at, occasion));
  state.mayReplay = choice.kind === "later" || choice.kind === "sign_in";
  switch (choice.kind) {
    case "replay":
      return replay(run, people, choice.routine);
    case "sign_in": {
      const outcome = await carryOut(run, people, CALLS);
      return outcome.kind === "lost" ? outcome : tryRoutine(run, people);
    }
    default:
      if (choice.why) note(state, `The routine was not used, since ${choice.why}.`);
      return undefined;
  }
}

function workIn({ checks, conclusive }: Checked): Occasion["work"] {
  if (!conclusive) return "unknown";
  return checks.every(({ passed }) => passed) ? "done" : "undone";
}

async function replay(run: Run, people: People, routine: Hash): Promise<SessionEnd> {
  const { state } = run;
  const { status } = state;
  const { failedFinishes } = state;
  // The checks say that the work is undone, so an earlier loss is no news to the model.
  state.loss = undefined;
  status.routine = { by: status.turns === 0 ? "routine" : "model", note: null };
  if (status.turns > 0) note(state, "The model signed in, and the routine did the rest.");
  const outcome = await carryOut(run, people, CALLS);
  if (outcome.kind === "finished") {
    // Otherwise there is the model's sign-in to learn from.
    if (status.turns === 0) state.lesson = undefined;
    return outcome;
  }
  note(state, "The routine stopped, and the model took over.");
  if (outcome.kind === "lost") return outcome;

  if (state.failedFinishes > failedFinishes) {
    state.failedFinishes = failedFinishes;
    // A save that came late, or a login that has expired, is not the routine's fault.
    if (workIn(await runChecks(run, { look: true })) === "undone") {
      await shared("Retire the routine").retire(state.cursor, routine);
      note(state, "The routine was retired, since a check failed after it.");
    }
  }
  return HANDOVER;
}

/** Offers the model's work for learning. The task has succeeded, whatever comes of that. */
export async function teach({ state }: Run): Promise<void> {
  const { lesson, cursor } = state;
  if (!lesson) return;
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
