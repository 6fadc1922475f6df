import { CancellationScope, log } from "@temporalio/workflow";
import { shared } from "../activities.js";
import type { Run } from "../run.js";
import { note } from "./replay.js";

/** Offers the model's work for learning. The task has succeeded, whatever comes of that. */
export async function teach({ state }: Run): Promise<void> {
  const { routine, cursor, status } = state;
  if (!routine || status.turns === 0) return;
  const { signedOut, existed } = routine;
  // Learning takes seconds. It is not worth holding a finished task up for long.
  const learning = () =>
    shared("Learn a routine", { scheduleToCloseTimeout: "5 minutes" }).learn(cursor, { signedOut, existed });
  try {
    const why = await CancellationScope.nonCancellable(learning);
    if (why) note(state, `${status.routine?.note ?? ""} No routine was learned, since ${why}.`.trim());
  } catch (error) {
    log.warn("No routine was learned.", { error });
  }
}
