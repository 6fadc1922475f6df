import type { Finish } from "../../task/call.js";
import { type Part, type Question, type Result, textPart } from "../../task/log.js";
import type { DecidedRequest } from "./turn.js";

/** Why a reply's calls cannot go on before the workflow has done something. */
export type Need =
  | ({ kind: "person"; request: Question["kind"] } & Omit<Question, "kind">)
  /** Whoever runs the agent answers this call, with a `delegated` event. */
  | { kind: "delegated" }
  | { kind: "finish"; finish: Finish }
  | { kind: "resume" };

/** The outcome of a call: its result, or something that the workflow must do first. */
export type Answer = ({ kind: "result" } & Omit<Result, "call">) | Need;

export function needFor({ kind, ...question }: Question): Need {
  return { kind: "person", request: kind, ...question };
}

export function success(...parts: (string | Part)[]): Answer {
  return {
    kind: "result",
    failed: false,
    parts: parts.map((part) => (typeof part === "string" ? textPart(part) : part)),
  };
}

export function failure(text: string): Answer {
  return { kind: "result", failed: true, parts: [textPart(text)] };
}

export function noteOf({ decision }: DecidedRequest): string {
  return decision.text ? ` Their note: ${decision.text}` : "";
}
