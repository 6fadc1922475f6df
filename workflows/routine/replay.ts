import type { Checked } from "../../activities/checks.js";
import type { Occasion, Replay } from "../../activities/routine/choose.js";
import { ALL_STEPS } from "../../task/routine.js";
import { shared } from "../activities.js";
import { carryOut } from "../calls.js";
import { runChecks, verify } from "../checks.js";
import type { People } from "../people.js";
import type { Run } from "../run.js";
import { FINISHED, HANDOVER, type RoutineState, type SessionEnd, type TaskState } from "../state.js";

/** One activity takes a routine through all its turns. */
export const STEPS = { summary: ALL_STEPS, mayCommit: true };

/** One mishap may bring on another, as a lost desktop does a sign-in. A third is no chance, and is the model's. */
const MAX_RESTARTS = 2;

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
  const { routine } = state;
  if (!routine?.mayReplay) return undefined;
  const { stopped } = routine;
  const checked = atStart ?? (await runChecks(run, { look: false }));
  const occasion = {
    session: state.status.sessions,
    work: workIn(checked),
    found: checked.found,
    again: stopped !== undefined,
  };
  const choice = await run.atDesk("Look for a routine", (host, at) => host.beginReplay(at, occasion));
  routine.mayReplay = choice.kind === "later";
  switch (choice.kind) {
    case "replay":
      return replay(run, people, routine, choice);
    case "done":
      // An earlier replay had saved the row before its mishap.
      if (!stopped || !(await verify(run, stopped.finish))) return undefined;
      credit(state);
      return FINISHED;
    default:
      routine.existed ||= choice.existed === true;
      if (choice.why) note(state, `The routine was not used, since ${choice.why}.`);
      return undefined;
  }
}

function workIn({ checks, conclusive }: Checked): Occasion["work"] {
  if (!conclusive) return "unknown";
  return checks.every(({ passed }) => passed) ? "done" : "undone";
}

/** Where the routine stops, the session ends. The next one is the model's, unless the routine may begin again. */
async function replay(
  run: Run,
  people: People,
  routine: RoutineState,
  { ref, finish }: Replay,
): Promise<SessionEnd> {
  const { state } = run;
  const { failedFinishes } = state;
  // The checks say that the work is undone, so an earlier loss is no news to the model.
  state.loss = undefined;
  credit(state);
  const outcome = await carryOut(run, people, STEPS);
  if (outcome.kind === "finished") return outcome;

  const times = (routine.stopped?.times ?? 0) + 1;
  routine.stopped = finish && { times, finish };
  routine.mayReplay = finish !== undefined && times <= MAX_RESTARTS;
  note(state, "The routine stopped, and the model took over.");
  if (outcome.kind === "lost") return outcome;

  if (state.failedFinishes > failedFinishes) {
    state.failedFinishes = failedFinishes;
    // A save that came late, or a login that has expired, is not the routine's fault.
    if (workIn(await runChecks(run, { look: true })) === "undone") {
      await shared("Retire the routine").retire(state.cursor, ref);
      routine.mayReplay = false;
      note(state, "The routine was retired, since a check failed after it.");
    }
  }
  return HANDOVER;
}

function credit(state: TaskState): void {
  if (state.status.turns > 0) note(state, "The model signed in, and the routine did the rest.");
  else state.status.routine = { by: "routine", note: null };
}

/** Says in the status why the model was needed. */
export function note({ status }: TaskState, text: string): void {
  status.routine = { by: "model", note: text };
}
