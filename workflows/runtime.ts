// What Temporal's bundler builds into every workflow. See scripts/build.js.
import { DefaultFailureConverter } from "@temporalio/common";
import { defaultPayloadConverter, type Payload, type WorkflowInterceptors } from "@temporalio/workflow";

/**
 * A worker with an encryption key sets `deskhandEncrypts` before the bundle runs. Without a key, failures stay readable
 * in the Web UI.
 */
export const failureConverter = new DefaultFailureConverter({
  encodeCommonAttributes: "deskhandEncrypts" in globalThis,
});

/** Stands in for a payload that cannot be decoded. It is not an object, so every signal's handler refuses it. */
const UNREADABLE = defaultPayloadConverter.toPayload("unreadable");

/** The SDK keeps such names for itself. */
const RESERVED = /^__(?=temporal_|stack_trace$|enhanced_stack_trace$)/;

function readable(payload: Payload): Payload {
  try {
    defaultPayloadConverter.fromPayload(payload);
    return payload;
  } catch {
    return UNREADABLE;
  }
}

/**
 * The SDK throws on a signal that it cannot decode or whose name it reserves. It would throw again at each replay and
 * block the workflow for ever, so such signals are rewritten first.
 */
export const interceptors = (): WorkflowInterceptors => ({
  internals: [
    {
      activate(input, next) {
        for (const { signalWorkflow: signal } of input.activation.jobs ?? []) {
          if (!signal) continue;
          signal.input = signal.input?.map(readable);
          signal.signalName = signal.signalName?.replace(RESERVED, "");
        }
        next(input);
      },
    },
  ],
});
