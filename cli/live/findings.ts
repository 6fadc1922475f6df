import type { ApiFailure } from "../../activities/model/api-failure.js";
import { type Call, isZoom } from "../../task/call.js";
import type { Event, EventOf, Result } from "../../task/log.js";
import type { Status } from "../../task/status.js";
import { count, dollars } from "../../task/text.js";
import type { Finding } from "../install/examine.js";

/** How one of the exercises went. */
export interface Outcome {
  status: Status;
  events: Event[];
}

interface Turn {
  reply: EventOf<"reply">;
  session: number;
  results: Result[];
  /** Whether the API took a request that held this reply and its results. */
  sentBack: boolean;
}

/** The features that a trial checks, each with a test of whether a turn has used it. */
const FEATURES: Record<string, (turn: Turn) => boolean> = {
  batch: (turn) => turn.reply.calls.filter((call) => hasRun(turn, call)).length > 1,
  "failed call": ({ results }) => results.some(({ failed }) => failed),
  zoom: (turn) => turn.reply.calls.some((call) => hasRun(turn, call) && isZoom(call)),
  thinking: ({ reply }) => reply.content.some(({ type }) => type.endsWith("thinking")),
};

const TOOLS = Object.fromEntries(
  ["read_page", "run_steps", "try_routine"].map((tool) => [
    tool,
    (turn: Turn) => turn.reply.calls.some((call) => call.intent.kind === tool && hasWorked(turn, call)),
  ]),
);

/** The findings come from the turn log, since a model may not do what the goal asks. */
export function findingsOf(task: Outcome, row: Outcome | undefined, failures: ApiFailure[]): Finding[] {
  const turns = turnsOf(task.events);
  const rowEvents = row?.events ?? [];
  return [
    ...featuresIn(turns, FEATURES),
    sessionChange(turns),
    ...featuresIn(turnsOf(rowEvents), TOOLS),
    api([...task.events, ...rowEvents], failures),
    outcome("task", task.status, "fault"),
    // Where the API has refused nothing, a row that fails says more about the model than about the set-up.
    ...(row ? [outcome("table", row.status, "note")] : []),
  ];
}

function featuresIn(turns: Turn[], features: typeof FEATURES): Finding[] {
  return Object.entries(features).map(([subject, shows]): Finding => {
    const found = turns.filter(shows);
    const taken = found.find(({ sentBack }) => sentBack);
    if (taken)
      return { subject, verdict: "ok", detail: `in turn ${taken.reply.turn}, and the API took it back` };
    const why = found[0]
      ? `in turn ${found[0].reply.turn}, but the API took no request after it`
      : "it did not happen";
    return { subject, verdict: "note", detail: `not tested: ${why}` };
  });
}

/** A rejected request is a fault even if a new session got past it. A temporary outage is not. */
function api(events: Event[], failures: ApiFailure[]): Finding {
  const subject = "API";
  const troubles = [
    ...events.flatMap((event) =>
      event.kind === "discarded"
        ? { why: event.why, refused: ["overflow", "refused"].includes(event.cause) }
        : [],
    ),
    ...failures.map(({ message, handling }) => ({ why: message, refused: handling !== "retry" })),
  ];
  if (troubles.length > 0) {
    const detail = [...new Set(troubles.map(({ why }) => why))].join("\n");
    return { subject, verdict: troubles.some(({ refused }) => refused) ? "fault" : "note", detail };
  }
  const taken = events.filter(({ kind }) => kind === "reply").length;
  return taken > 0
    ? { subject, verdict: "ok", detail: `took ${count(taken, "request")} and refused none` }
    : { subject, verdict: "note", detail: "not tested: no request was sent" };
}

function sessionChange(turns: Turn[]): Finding {
  const subject = "session change";
  const index = turns.findIndex(({ session }) => session > 1);
  const [before, after] = [turns[index - 1], turns[index]];
  if (!before || !after) return { subject, verdict: "note", detail: "not tested: it did not happen" };
  const detail = `the API took a new session at turn ${after.reply.turn}`;
  return before.reply.calls.some(({ intent }) => intent.kind === "save_progress")
    ? { subject, verdict: "ok", detail: `${detail}, with the model's notes` }
    : { subject, verdict: "note", detail: `${detail}, but the model saved no notes` };
}

function outcome(subject: string, status: Status, ifUndone: Finding["verdict"]): Finding {
  const { id, state, reason, turns, usage } = status;
  const detail = `${id} ${state} after ${count(turns, "turn")} and ${dollars(usage.usd)}`;
  return {
    subject,
    verdict: state === "succeeded" ? "ok" : ifUndone,
    detail: reason ? `${detail}\n${reason}` : detail,
  };
}

function turnsOf(events: Event[]): Turn[] {
  const turns: Turn[] = [];
  let session = 0;
  for (const event of events) {
    const last = turns.at(-1);
    if (event.kind === "session") session = event.number;
    if (event.kind === "results") last?.results.push(...event.results);
    if (event.kind !== "reply") continue;
    if (last?.session === session) last.sentBack = true;
    turns.push({ reply: event, session, results: [], sentBack: false });
  }
  return turns;
}

function hasRun(turn: Turn, call: Call): boolean {
  return call.intent.kind === "action" && hasWorked(turn, call);
}

function hasWorked({ results }: Turn, { id }: Call): boolean {
  return results.some(({ call, failed }) => call === id && !failed);
}
