import { type ActivityOptions, CancellationScope, log, patched, workflowInfo } from "@temporalio/workflow";
import { onQueue } from "./activities.js";

/** By then a regular heartbeat has delivered the cancellation, or the worker is dead. */
const BRIEFLY: Partial<ActivityOptions> = { scheduleToCloseTimeout: "5 seconds" };

/**
 * Temporal tells an activity of its cancellation only in the reply to a heartbeat, and heartbeats are seconds apart.
 * So the workflow finds the workers that run its cancelled activities, and asks each to heartbeat at once.
 */
export function deliverCancellation(): void {
  if (!patched("deliver-cancellation")) return;
  CancellationScope.nonCancellable(async () => {
    const queues = await onQueue(workflowInfo().taskQueue, "Find what to cancel", BRIEFLY).findCancelled();
    await Promise.all(
      queues.map((queue) => onQueue(queue, "Deliver the cancellation", BRIEFLY).heartbeatNow()),
    );
  }).catch((error: unknown) => log.debug("The cancellation waits for the next heartbeat.", { error }));
}
