import type { Call } from "../../task/call.js";
import type { Entry, Event, EventOf, Result } from "../../task/log.js";

/** A request to a person, with what they decided. */
export type DecidedRequest = EventOf<"request"> & { decision: EventOf<"decision"> };

/** The latest reply and how far its calls have come. All of it is read from the log, so a retry sees the same. */
export interface Turn {
  /** The reply's name in the guard's journal. */
  reply: string;
  calls: Call[];
  results: Result[];
  /** All that followed the reply. */
  events: Event[];
  /** What followed the latest result, and so concerns the first call that has none. */
  recent: Event[];
}

export function latestTurn(entries: readonly Entry[]): Turn {
  const at = entries.findLastIndex(({ event }) => event.kind === "reply");
  const reply = entries[at];
  if (reply?.event.kind !== "reply") throw new Error("The session has no reply yet.");
  const events = entries.slice(at + 1).map(({ event }) => event);
  return {
    reply: reply.hash,
    calls: reply.event.calls,
    results: events.flatMap((event) => (event.kind === "results" ? event.results : [])),
    events,
    recent: events.slice(events.findLastIndex(({ kind }) => kind === "results") + 1),
  };
}

export function decidedRequestsIn(events: readonly Event[]): DecidedRequest[] {
  const decisions = events.filter((event) => event.kind === "decision");
  return events
    .filter((event) => event.kind === "request")
    .flatMap((asked) => {
      const decision = decisions.find(({ request }) => request === asked.request.id);
      return decision ? [{ ...asked, decision }] : [];
    });
}

/** The name under which the guard journals a call. */
export function callKey(turn: Pick<Turn, "reply" | "calls">, call: Call): string {
  return `${turn.reply}:${turn.calls.indexOf(call)}`;
}

/**
 * The notes that a reply has saved. If another of its calls failed or never ran, they may be wrong and are not used.
 */
export function savedNotes(calls: Call[], results: Result[]): string | undefined {
  if (results.length < calls.length || results.some(({ failed }) => failed)) return undefined;
  return calls.map(({ intent }) => intent).findLast((intent) => intent.kind === "save_progress")?.notes;
}
