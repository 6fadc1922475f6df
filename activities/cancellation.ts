import { activityInfo } from "@temporalio/activity";
import type { Client } from "@temporalio/client";
import { heartbeatSiblings } from "./heartbeats.js";

/** `PENDING_ACTIVITY_STATE_CANCEL_REQUESTED` in Temporal's API. */
const CANCEL_REQUESTED: number = 3;

/** How a worker names itself to Temporal. `findCancelled` reads the host's queue back from it. */
export function workerIdentity(pid: number, machine: string, hostQueue: string): string {
  return `${pid}@${machine} ${hostQueue}`;
}

/** See workflows/cancellation.ts. */
export function createCancellationActivities(client: Client) {
  return {
    /** The host queues of the workers that are running a cancelled activity of this workflow. */
    async findCancelled(): Promise<string[]> {
      const { pendingActivities } = await client.workflowService.describeWorkflowExecution({
        namespace: client.options.namespace,
        execution: activityInfo().workflowExecution,
      });
      const queues = pendingActivities
        .filter(({ state }) => state === CANCEL_REQUESTED)
        .flatMap(({ lastWorkerIdentity }) => / (.+)/.exec(lastWorkerIdentity ?? "")?.[1] ?? []);
      return [...new Set(queues)];
    },

    async heartbeatNow(): Promise<void> {
      heartbeatSiblings();
    },
  };
}
export type CancellationActivities = ReturnType<typeof createCancellationActivities>;
