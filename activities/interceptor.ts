import { ApplicationFailure, type Context } from "@temporalio/activity";
import type { ActivityInterceptors } from "@temporalio/worker";
import { HostBusy, SandboxLost } from "../sandbox/sandbox.js";
import { UnsetSecret } from "../settings/secrets.js";
import { Tampered } from "../store/blobs.js";
import { WrongKey } from "../store/key-check.js";
import { InputError } from "../task/errors.js";
import { withHeartbeats } from "./heartbeats.js";
import { ApiFailure } from "./model/api-failure.js";

const API_FAILURE_TYPES = {
  retry: "ApiFailure",
  fail: "ApiFailure",
  spend_cap: "SpendCap",
  no_access: "NoAccess",
};

/** Tells Temporal which of our errors are worth a retry. Any error that is not listed here is retried. */
function forTemporal(error: unknown): unknown {
  if (error instanceof ApiFailure) {
    const { message, handling, retryAfterMs } = error;
    return ApplicationFailure.create({
      message,
      type: API_FAILURE_TYPES[handling],
      nonRetryable: handling !== "retry",
      nextRetryDelay: retryAfterMs,
    });
  }
  // These are faults of this worker and not of the task, which waits until they are mended.
  if (error instanceof HostBusy || error instanceof WrongKey || error instanceof UnsetSecret)
    return ApplicationFailure.retryable(error.message, error.name);
  if (error instanceof SandboxLost || error instanceof InputError || error instanceof Tampered) {
    return ApplicationFailure.nonRetryable(error.message, error.name);
  }
  return error;
}

/** Makes every activity heartbeat while it runs, and classifies its errors for Temporal. */
export function intercept(context: Context): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        try {
          return await withHeartbeats(context, () => next(input));
        } catch (error) {
          context.cancellationSignal.throwIfAborted();
          throw forTemporal(error);
        }
      },
    },
  };
}
