import { lossOf } from "../desktop.js";
import type { People } from "../people.js";
import { taskFailure } from "../state.js";
import { runSteps } from "../steps.js";
import type { BatchRun } from "./run.js";

/**
 * Fails the batch where its look-up no longer finds the first row that it found. Such a look-up sees only the newest
 * records, so it may have missed rows that were there already. It is tried on a desktop that a lane still has.
 */
export async function requireWitness(run: BatchRun, people: People): Promise<void> {
  const { state, ref } = run;
  const { witness } = state;
  const open = state.lanes.find((lane) => lane.open?.desktop.ready)?.open;
  if (!witness?.isOld || !open) return;
  run.desktopBorrowed(open);
  try {
    const { value } = await runSteps(run, people, {
      summary: "Look up the first row again",
      activity: (host, at, params) =>
        host.findWitness(at, { ...params, ...ref, index: witness.index, routine: state.tally.routine }),
      waiter: async (wait) => ({ value: await wait() }),
    });
    if (value.presence.kind !== "absent") return;
    throw taskFailure(
      "The look-up no longer finds the first row that it found, so it can miss records. Look for rows that the app has twice, and have the look-up search by the key, across all pages and states.",
    );
  } catch (error) {
    if (!lossOf(error)) throw error;
  } finally {
    run.desktopReleased();
  }
}
