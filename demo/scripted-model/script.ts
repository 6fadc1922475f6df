import type { BetaStopReason } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Action } from "../../task/action.js";
import type { Usage } from "./events.js";
import type { View } from "./view.js";

/** An action in no particular tool version, any other tool by name, or a `tool_use` block sent as it is. */
export type Call =
  | Action
  | { tool: string; input: Record<string, unknown> }
  | { raw: { name: string; input: Record<string, unknown>; toolset_name?: string } };

/** A reply that begins with a 200. */
export interface Reply {
  /** Sent as thinking where the request has thinking on, else as text. */
  narration?: string;
  text?: string;
  calls: Call[];
  /** By default `tool_use` where there are calls, else `end_turn`. */
  stop?: BetaStopReason;
  /** How the stream breaks in the middle of its last block: an `error` event as for this status, or no word. */
  breaks?: number | "connection";
  /** Hears what the turn cost, as the reply is sent. */
  onUsage?: (usage: Usage) => void;
}

export interface HttpError {
  status: number;
  message?: string;
  /** Becomes `error.details.error_code`. */
  code?: string;
  headers?: Record<string, string>;
}

export type Answer = Reply | HttpError | Call | Call[];
export type Script = (request: View) => Answer | Promise<Answer>;

export function normalize(answer: Answer): Reply | HttpError {
  if (Array.isArray(answer)) return { calls: answer };
  return "calls" in answer || "status" in answer ? answer : { calls: [answer] };
}

/**
 * Answers turn N with the Nth step, so that a repeated request gets the same reply. Where the request allows
 * one call a turn, each call of a step takes a turn of its own.
 */
export function inOrder(steps: (Answer | Script)[]): Script {
  const singly = steps.flatMap((step): (Answer | Script)[] => {
    if (typeof step === "function") return [step];
    const answer = normalize(step);
    const whole = "status" in answer || answer.calls.length < 2 || answer.stop || answer.breaks;
    return whole ? [answer] : answer.calls.map((call) => ({ ...answer, calls: [call] }));
  });
  return (request) => {
    const turns = request.oneAtATime ? singly : steps;
    const step = turns[request.turn - 1];
    if (step) return play(step, request);
    const last = [...request.results.map((result) => result.text), request.userText].filter(Boolean);
    throw new Error(`There is no reply for turn ${request.turn}, which follows ${JSON.stringify(last)}`);
  };
}

/** `first` the first time and `later` from then on: a fault that a retry gets past. */
export function once(first: Answer | Script, later: Answer | Script): Script {
  let played = false;
  return (request) => {
    const step = played ? later : first;
    played = true;
    return play(step, request);
  };
}

function play(step: Answer | Script, request: View): Answer | Promise<Answer> {
  return typeof step === "function" ? step(request) : step;
}
