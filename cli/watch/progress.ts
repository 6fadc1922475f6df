import { describeCall } from "../../task/call.js";
import { VERDICTS } from "../../task/decisions.js";
import type { Event, EventOf, Result } from "../../task/log.js";
import { addUsage, NO_USAGE } from "../../task/status.js";
import { brief, clip, dollars } from "../../task/text.js";
import { quoted } from "../hints.js";
import { indent, type Style } from "../terminal.js";
import { describeCheck } from "./summary.js";

export type Line = [text: string, style?: Style];

/** Turns the events of one turn log, in order, into lines of progress. */
export function narrator(): (event: Event) => Line[] {
  let usage = NO_USAGE;
  let hasReplied = false;
  return (event) => {
    if ("usage" in event) usage = addUsage(usage, event.usage);
    hasReplied ||= event.kind === "reply";
    if (event.kind !== "checks" || hasReplied) return linesOf(event, usage.usd);
    // Checks are expected to fail before the first turn, so that must not look like a fault.
    const passed = event.checks.filter((check) => check.passed).length;
    return [[`Checks that pass before the work: ${passed} of ${event.checks.length}`, "dim"]];
  };
}

function linesOf(event: Event, usd: number): Line[] {
  const by =
    "by" in event && event.by
      ? ` by ${brief(event.by)}${"signedIn" in event && event.signedIn ? " (signed in)" : ""}`
      : "";
  switch (event.kind) {
    case "session":
      return [[`Session ${event.number} with ${event.terms.model}`, "dim"]];
    case "reply":
      return [
        [`Turn ${event.turn} · ${dollars(usd)}`, "bold"],
        ...(event.narration.trim() ? [[indent(clip(event.narration, 600))] satisfies Line] : []),
        ...event.calls.map((call): Line => [`  → ${brief(describeCall(call), 200)}`, "dim"]),
      ];
    case "results":
      // The results after a failed call only say that their calls did not run.
      return event.results
        .filter((result) => result.failed)
        .slice(0, 1)
        .map(failure);
    case "discarded":
      return [[`A reply was discarded: ${brief(event.why, 300)}`, "yellow"]];
    case "checks":
      return event.checks.map((check) => [`  ${describeCheck(check)}`, check.passed ? "green" : "yellow"]);
    case "steps":
      return [
        [brief(event.title), "dim"],
        ...event.steps.map(
          ({ text, failure }): Line =>
            failure
              ? [`  ✗ ${brief(`${text}: ${failure}`, 400)}`, "red"]
              : [`  → ${brief(text, 200)}`, "dim"],
        ),
        ...(event.outcome ? [[`  ${brief(event.outcome, 300)}`] satisfies Line] : []),
      ];
    case "refused":
      return event.refusals.map(refusal);
    case "own_write":
      return [[`Sent in the takeover${by}: ${brief(`${event.method} ${event.url}`, 200)}`]];
    case "decision":
      if (event.withdrawn) return [[`${event.request} was withdrawn`]];
      return [
        [
          `${event.request} was ${VERDICTS[event.verdict]}${event.always ? " for always" : ""}${by}${event.verdict !== "answer" && event.text ? `: ${brief(event.text, 200)}` : ""}`,
        ],
      ];
    case "note":
      return [[brief(event.text, 1000), "yellow"]];
    case "tell":
      return [[`Told${by}: ${brief(event.text, 200)}`]];
    case "pause":
      return [[`Paused${by}`, "yellow"]];
    case "resume":
      return [[`Resumed${by}`]];
    case "cancel":
      return [[`Cancelled${by}`, "yellow"]];
    case "ignored":
      return [[`A signal ${brief(event.signal)} changed nothing: ${brief(event.why, 200)}`, "dim"]];
    case "lost":
      return [[`The desktop was lost: ${brief(event.why, 300)}`, "yellow"]];
    case "checkpoint":
      return event.skipped.length > 0
        ? [[`  Too large to return: ${brief(event.skipped.join(", "), 300)}`, "yellow"]]
        : [];
    // A request is shown later, when it becomes the pending one.
    case "request":
    case "task":
    case "notice":
    case "delegated":
    case "end":
      return [];
  }
}

function refusal({ host, allow, why }: EventOf<"refused">["refusals"][number]): Line {
  const flags = allow.map((pattern) => `--allow ${quoted(pattern)}`).join(" ");
  const line = flags ? `${host} was refused. To allow it, run the task with ${flags}` : why;
  return [`  ${brief(line, 600)}`, "yellow"];
}

function failure({ parts }: Result): Line {
  const text = parts.map((part) => (part.type === "text" ? part.text : "")).join(" ");
  return [`  ✗ ${brief(text, 300)}`, "red"];
}
