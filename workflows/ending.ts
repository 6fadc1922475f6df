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

/** How an error ends a task or a batch. A bug is thrown on, since it must hold the workflow up until it is mended. */
export function endingOf(error: unknown): [state: Status["state"], reason: string | null] {
  if (!(error instanceof TemporalFailure)) throw error;
  // An activity whose worker has died answers a cancellation with a timeout.
  const cancelled = isCancellation(error) || CancellationScope.current().consideredCancelled;
  return cancelled ? ["cancelled", null] : ["failed", rootCause(error) ?? null];
}

/** However a task ends, its files come back, its desktop is closed, its log is sealed and people are told. */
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
