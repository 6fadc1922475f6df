import { cancellationSignal } from "@temporalio/activity";
import type { LogWriter } from "../../store/log-writer.js";
import { type Hash, imagesOf, type Part, type Result, textPart } from "../../task/log.js";
import { type SandboxContext, sessionOf } from "../context.js";
import { encodeAhead, show } from "../screenshots.js";

const UNCHANGED = "The screen has not changed since the last screenshot.";

/** The screen after calls that did not end on a screenshot. `results` are those that are not in the log yet. */
export async function screenAfter({ log, sandbox }: SandboxContext, results: Result[]): Promise<Part[]> {
  const { terms: config } = sessionOf(log).start;
  const encode = await encodeAhead(sandbox, config);
  const frame = await sandbox.look("settled", cancellationSignal());
  const encoded = await encode(frame);
  const same = frame.settled && encoded.image.hash === lastImage(log, results);
  return same ? [textPart(UNCHANGED)] : show(log, encoded, frame);
}

/**
 * The last image that the model has been sent, or is about to be. It never sees those of requests, checks and steps.
 */
export function lastImage({ entries }: LogWriter, results: Result[]): Hash | undefined {
  const sent = entries
    .map(({ event }) => event)
    .filter(({ kind }) => !["request", "checks", "steps", "delegated"].includes(kind));
  return [...sent.flatMap(imagesOf), ...imagesOf({ kind: "results", results, ms: 0 })].at(-1)?.hash;
}
