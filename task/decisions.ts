// Whether a decision takes effect, and how past decisions are described to people.
import type { Decision } from "./log.js";
import { hasEnded, type Settled, type Status, wantsAnswer } from "./status.js";

/**
 * A status lists this many settled requests, so that a person who decides too late learns who was first. The log has
 * them all.
 */
const MAX_SETTLED_IN_STATUS = 10;

export const VERDICTS = { approve: "approved", deny: "denied", answer: "answered" };

/** Why a decision does not settle the pending request, or undefined where it does. */
export function whyNotSettled(
  { pending, decided }: Pick<Status, "pending" | "decided">,
  { request, verdict, always }: Decision,
): string | undefined {
  const settled = decided?.find((each) => each.request === request);
  if (settled) return describeSettled(settled);
  if (pending?.id !== request)
    return `Request ${request} is not pending${pending ? `; ${pending.id} is` : ""}.`;
  if (always && !pending.always)
    return `Request ${request} cannot be allowed for good: only a held request can, and not one that may be a save.`;
  if (verdict === "deny" || wantsAnswer(pending) === (verdict === "answer")) return undefined;
  return `Request ${request} (${pending.kind}) takes ${wantsAnswer(pending) ? "answer" : "approve"} or deny.`;
}

/** Adds a request to the list of settled ones, and drops the oldest beyond the limit. */
export function withSettled(
  decided: Settled[] = [],
  { request, verdict, by, withdrawn, order }: Settled,
): Settled[] {
  const others = decided.filter((each) => each.request !== request);
  return [...others, { request, verdict, by, withdrawn, order }].slice(-MAX_SETTLED_IN_STATUS);
}

export function describeSettled({ request, verdict, by = "someone", withdrawn }: Settled): string {
  const how = withdrawn ? "it was withdrawn" : `${by} has ${VERDICTS[verdict]} it`;
  return `Request ${request} is not pending: ${how}.`;
}

/** Says who has paused, taken over or cancelled a task, and whether that has taken effect. */
export function describeStop({ state, stop }: Pick<Status, "state" | "stop">): string | undefined {
  if (!stop) return undefined;
  const { kind, by = "someone" } = stop;
  if (hasEnded(state)) return kind === "cancel" && state === "cancelled" ? `Cancelled by ${by}.` : undefined;
  if (kind === "cancel") return `Stopping: ${by} has cancelled it.`;
  if (state !== "paused") return `Stopping: ${by} has asked for a pause.`;
  return kind === "takeOver" ? `Taken over by ${by}.` : `Paused by ${by}.`;
}
