import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  proxyActivities,
  TimeoutFailure,
} from "@temporalio/workflow";
import type { CancellationActivities } from "../activities/cancellation.js";
import type { HostActivities, SharedActivities } from "../activities/index.js";
import type { Placement, PlacementActivities } from "../activities/placement.js";
import { asCode } from "../task/text.js";

/** Work resumes at most this long after a crash. A needless retry costs little, since the guard runs no call twice. */
const HEARTBEAT_TIMEOUT_MS = 4000;

/**
 * Every activity heartbeats, so the heartbeat is what finds a dead worker, and attempts are not counted:
 * an outage of the store or the API is waited out.
 */
const DEFAULTS: ActivityOptions = {
  // Longer than a reply full of the longest waits, and than the hour after which the API ends a stream.
  startToCloseTimeout: "6 hours",
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: "100 ms", maximumInterval: "2 seconds" },
};

/** On a cancellation, the workflow waits for the activity to say what it has done or spent. */
export const WAIT_ON_CANCEL: Partial<ActivityOptions> = {
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

/** For activities that call the model. */
export const CALLS_MODEL: Partial<ActivityOptions> = {
  // A needless retry here pays for a reply twice.
  heartbeatTimeout: "10 seconds",
  // The API's own retry-after comes before this backoff.
  retry: { initialInterval: "500 ms", maximumInterval: "30 seconds" },
};

/** For an activity that compares all rows of a table. With the usual timeout it might be restarted for ever. */
export function overRows(rows: number): Partial<ActivityOptions> {
  const msPerRow = 1;
  return { heartbeatTimeout: HEARTBEAT_TIMEOUT_MS + rows * msPerRow };
}

/** `summary` is the line that Temporal's Web UI shows on the activity. */
export function shared(summary: string, options: Partial<ActivityOptions> = {}) {
  return proxyActivities<SharedActivities>({ ...DEFAULTS, summary: asCode(summary), ...options });
}

/** Waits for the host for as long as it takes. */
export function onQueue(taskQueue: string, summary: string, options: Partial<ActivityOptions> = {}) {
  return proxyActivities<HostActivities & PlacementActivities & CancellationActivities>({
    ...DEFAULTS,
    summary: asCode(summary),
    taskQueue,
    ...options,
  });
}

export function onHost(
  { queue, hostLostMs }: Placement,
  summary: string,
  options: Partial<ActivityOptions> = {},
) {
  return onQueue(queue, summary, {
    // A worker's restart looks like a lost host, until this has passed.
    scheduleToStartTimeout: hostLostMs,
    ...options,
  });
}

/** Whether an activity failed with one of our errors, by its name. */
export function failedWith(
  error: unknown,
  type: string,
): error is ActivityFailure & { cause: ApplicationFailure } {
  return (
    error instanceof ActivityFailure && error.cause instanceof ApplicationFailure && error.cause.type === type
  );
}

export function hostIsLost(error: unknown): boolean {
  return (
    error instanceof ActivityFailure &&
    error.cause instanceof TimeoutFailure &&
    error.cause.timeoutType === "SCHEDULE_TO_START"
  );
}
