import type { Call } from "../../task/call.js";
import { describeCall, isZoom } from "../../task/call.js";
import { VERDICTS } from "../../task/decisions.js";
import {
  type Decision,
  type Entry,
  type Event,
  type EventOf,
  type Hash,
  type Image,
  imagesOf,
  type Part,
  type Result,
} from "../../task/log.js";
import type { Request } from "../../task/status.js";
import { brief, count } from "../../task/text.js";

export type Tone = "plain" | "session" | "person" | "good" | "warn" | "bad";

/** One line of the timeline: a turn, or something that happened between turns. */
export interface TimelineItem {
  key: Hash;
  at: string;
  tone: Tone;
  title: string;
  /** What there is to read besides the title. */
  text: string;
  turn?: number;
  /** The turn was replayed, without the model. */
  byRoutine?: boolean;
  /** The number of the session that begins here. */
  session?: number;
  calls: { call: Call; result?: Result }[];
  /** The screen on which the calls were chosen, and the one that they left. */
  screen?: Image;
  after?: Image;
}

export const REQUEST_TITLES: Record<Request["kind"], string> = {
  approval: "The model asks for approval",
  question: "The model has a question",
  request: "A request is held",
  action: "An action needs approval",
  limit: "The task is at a limit",
  stuck: "The task is stuck",
  routine: "A routine's first save needs approval",
};

const ENDS = { succeeded: "good", failed: "bad" } as const;

function nameOf({ by, signedIn }: Pick<Decision, "by" | "signedIn">): string {
  return `${by || "Someone"}${signedIn ? " (signed in)" : ""}`;
}

export function describeDecision({ verdict, request, always, ...sender }: Decision): string {
  return `${nameOf(sender)} ${VERDICTS[verdict]} ${request}${always ? ", and all of its kind" : ""}`;
}

export function textOf(parts: Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** Groups log entries into the timeline's steps. Results join their turn, even where other entries lie between. */
export function stepsOf(entries: readonly Entry[]): TimelineItem[] {
  const steps: TimelineItem[] = [];
  let turn: TimelineItem | undefined;
  /** The last screen that the model was shown, and the last that anyone was. */
  let seen: Image | undefined;
  let latest: Image | undefined;
  for (const { hash, at, event } of entries) {
    if (event.kind === "results") {
      for (const result of event.results) {
        const made = turn?.calls.find(({ call }) => call.id === result.call);
        if (!turn || !made) continue;
        made.result = result;
        if (result.failed) turn.tone = "bad";
        const image = isZoom(made.call) ? undefined : result.parts.findLast((part) => part.type === "image");
        if (image) seen = latest = turn.after = image;
      }
      continue;
    }
    if (event.kind === "steps") {
      steps.push(...linesOf(event, hash, at, latest));
      latest = steps.at(-1)?.screen;
      continue;
    }
    const shown = imagesOf(event).at(-1);
    latest = shown ?? latest;
    // A person and a judge are shown the screen at other sizes, in which the model's coordinates would be off.
    if (shown && event.kind !== "request" && event.kind !== "checks") seen = shown;
    const line = describe(event, entries[0]?.parent === null && !turn);
    if (!line) continue;
    const screen = event.kind === "reply" ? seen : latest;
    const step: TimelineItem = { key: hash, at, text: "", calls: [], screen, ...line };
    steps.push(step);
    if (step.turn !== undefined) turn = step;
  }
  return steps;
}

/** A line for each step of a routine or a look-up, with the screen that it left, between their title and their outcome. */
function linesOf(
  { title, steps, outcome }: EventOf<"steps">,
  hash: Hash,
  at: string,
  before: Image | undefined,
): TimelineItem[] {
  let screen = before;
  const lines: (Partial<TimelineItem> & Pick<TimelineItem, "tone" | "title">)[] = [
    { tone: "session", title, screen },
    ...steps.map(({ text, failure, image }) => {
      screen = image ?? screen;
      return {
        tone: failure ? ("bad" as const) : ("plain" as const),
        title: text,
        text: failure ?? "",
        screen,
      };
    }),
    ...(outcome ? [{ tone: "plain" as const, title: outcome, screen }] : []),
  ];
  return lines.map((line, index) => ({ key: `${hash}-${index}`, at, text: "", calls: [], ...line }));
}

function describe(
  event: Exclude<Event, { kind: "results" | "steps" }>,
  isBeforeWork: boolean,
): (Partial<TimelineItem> & Pick<TimelineItem, "tone" | "title">) | undefined {
  const who = nameOf("by" in event ? event : {});
  switch (event.kind) {
    case "task":
      return { tone: "plain", title: "The task began" };
    case "session":
      return {
        tone: "session",
        title: `Session ${event.number} began${event.routine ? ", replaying a routine" : ""}`,
        session: event.number,
        text: textOf(event.parts),
      };
    case "reply": {
      const { turn, narration, calls, routine } = event;
      const title = brief(narration || calls.map(describeCall).join(", ") || "An empty reply", 200);
      return {
        tone: "plain",
        title,
        turn,
        byRoutine: routine !== undefined,
        text: narration,
        calls: calls.map((call) => ({ call })),
      };
    }
    case "discarded":
      return { tone: "bad", title: "A reply could not be used", text: event.why };
    case "notice":
      return { tone: "plain", title: "Deskhand told the model", text: textOf(event.parts) };
    case "note":
      return { tone: "plain", title: event.text };
    case "delegated":
      return undefined;
    case "tell":
      return { tone: "person", title: `${who} told the model`, text: event.text };
    case "request":
      return {
        tone: "warn",
        title: `${REQUEST_TITLES[event.request.kind]} (${event.request.id})`,
        text: event.request.text,
      };
    case "own_write":
      return {
        tone: "person",
        title: `${who} sent a request of their own`,
        text: `${event.method} ${event.url}`,
      };
    case "decision":
      if (event.withdrawn) return { tone: "plain", title: `${event.request} was withdrawn` };
      return {
        tone: "person",
        title: describeDecision(event),
        text: event.text ?? "",
      };
    case "pause":
      return {
        tone: "person",
        title: `${who} ${event.takeOver ? "took over the desktop" : "paused the task"}`,
      };
    case "resume":
      return {
        tone: "person",
        title: `${who} ${event.tookOver ? "handed the desktop back" : "resumed the task"}`,
      };
    case "cancel":
      return { tone: "person", title: `${who} cancelled the task` };
    case "ignored":
      return { tone: "plain", title: `The signal "${event.signal}" changed nothing`, text: event.why };
    case "refused": {
      const lines = event.refusals.map(({ why, allow }) =>
        allow.length > 0 ? `${why} To let it through, allow ${allow.join(", ")}.` : why,
      );
      return { tone: "bad", title: `${count(lines.length, "host")} refused`, text: lines.join("\n") };
    }
    case "checks": {
      const passed = event.checks.filter((check) => check.passed).length;
      const text = event.checks.map((check) => `${check.passed ? "✓" : "✗"} ${check.detail}`).join("\n");
      const tone = passed === event.checks.length ? "good" : "plain";
      return {
        tone,
        title: `Checks${isBeforeWork ? " before the work" : ""}: ${passed} of ${event.checks.length} passed`,
        text,
      };
    }
    case "checkpoint":
      return event.skipped.length > 0
        ? { tone: "bad", title: "Files were too large to keep", text: event.skipped.join("\n") }
        : undefined;
    case "lost":
      return { tone: "bad", title: "The desktop was lost", text: event.why };
    case "end": {
      const { state, summary, reason, row } = event.status;
      const tone = state === "succeeded" || state === "failed" ? ENDS[state] : "plain";
      return {
        tone,
        title: row
          ? `The row ended: ${row.state}`
          : `The task ${state === "cancelled" ? "was cancelled" : state}`,
        text: reason ?? summary ?? "",
      };
    }
  }
}
