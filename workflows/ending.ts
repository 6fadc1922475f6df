import {
  CancellationScope,
  isCancellation,
  makeContinueAsNewFunc,
  rootCause,
  TemporalFailure,
  workflowInfo,
} from "@temporalio/workflow";
import type { Status } from "../task/status.js";
import { shared } from "./activities.js";
import { closeDesktop } from "./desktop.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";

/** Ends this run, and begins the next with an empty history. */
export function continueWith({ state }: Run): Promise<never> {
  const { memo, typedSearchAttributes, taskTimeoutMs: workflowTaskTimeout } = workflowInfo();
  return makeContinueAsNewFunc({ memo, typedSearchAttributes, workflowTaskTimeout })({ continued: state });
}

/**
 * The state and reason with which an error ends a task or a batch. An error that is a bug is rethrown, so that the
 * workflow waits for a fix.
 */
export function endingOf(error: unknown): [state: Status["state"], reason: string | null] {
  if (!(error instanceof TemporalFailure)) throw error;
  // If its worker has died, a cancelled activity fails with a timeout instead.
  const cancelled = isCancellation(error) || CancellationScope.current().consideredCancelled;
  return cancelled ? ["cancelled", null] : ["failed", rootCause(error) ?? null];
}

/** Runs at every end of a task: stores its files, closes its desktop, seals its log and notifies people. */
export function end(
  run: Run,
  people: People,
  state: Status["state"],
  reason: string | null,
): Promise<Status> {
  return CancellationScope.nonCancellable(async () => {
    run.outcomeDecided();
    run.requestAbandoned();
    await closeDesktop(run);
    await sealLog(run, { state, reason });
    await people.notify("1 minute");
    return run.status;
  });
}

export async function sealLog(run: Run, last: Pick<Status, "state"> & Partial<Status>): Promise<void> {
  const status = { ...run.status, ...last };
  const files = await run.append((at) => shared(`End: ${last.state}`).end(at, status));
  run.ended({ ...status, files });
}
