import type { BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { EventOf } from "../task/log.js";
import type { SessionConfig } from "../task/session-config.js";
import { brief } from "../task/text.js";
import { readCall } from "./calls.js";
import { priceUsage } from "./usage.js";

type Discarded = EventOf<"discarded">;
export type Reading = Omit<EventOf<"reply">, "turn" | "requestBytes" | "ms"> | Discarded;

/** Converts a complete message from the API into an event of the log. */
export function readReply(message: BetaMessage, config: SessionConfig): Reading {
  const usage = priceUsage(message.usage, config.prices);
  const flaw = whyDiscarded(message);
  if (flaw) return { kind: "discarded", ...flaw, usage };
  return {
    kind: "reply",
    // The log's schema puts `type` first. Doing so here gives the same bytes before and after storing.
    content: message.content.map(({ type, ...block }) => ({ type, ...block })),
    calls: message.content
      .filter((block) => block.type === "tool_use")
      .map((block) => readCall(block, config)),
    narration: message.content
      .map((block) => (block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : ""))
      .map((text) => text.trim())
      .filter(Boolean)
      .join("\n\n"),
    usage,
  };
}

/** Why a reply must be discarded, if so. Its calls may run only if it stopped in order to make them. */
function whyDiscarded(message: BetaMessage): Pick<Discarded, "cause" | "why"> | undefined {
  const { content, stop_reason: reason, stop_details: details } = message;
  const ids = content.filter((block) => block.type === "tool_use").map((block) => block.id);
  switch (reason) {
    case "tool_use":
      return new Set(ids).size < ids.length
        ? { cause: "broken", why: "Two calls of the reply had the same id." }
        : undefined;
    case "end_turn":
      return ids.length > 0
        ? { cause: "broken", why: "The reply ended without asking for its calls." }
        : undefined;
    case "max_tokens":
      return { cause: "cut_off", why: "The reply was cut off at its limit of tokens." };
    case "model_context_window_exceeded":
      return { cause: "overflow", why: "The model's context window is full." };
    case "schema_enforcement_failed":
    case "server_timeout":
    case null:
      return {
        cause: "broken",
        why: `The API could not complete the reply (${reason ?? "no stop reason"}).`,
      };
    case "refusal": {
      const given =
        details?.type === "refusal" ? [details.category, details.explanation].filter(Boolean) : [];
      return { cause: "refused", why: brief(["The model refused to go on", ...given].join(": "), 500) };
    }
    default:
      // We use no stop sequence, server tool or compaction, so the other known reasons are as unexpected as a new one.
      return { cause: "refused", why: `The model stopped for an unexpected reason: ${brief(reason)}.` };
  }
}
