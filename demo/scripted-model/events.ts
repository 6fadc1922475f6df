import type { BetaContextManagementResponse } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { InputUsage } from "./cache.js";
import { newId, type ReplyBlock } from "./content.js";
import { blockPart, tokensOf } from "./prompt.js";
import type { Reply } from "./script.js";

export interface StreamEvent {
  type: string;
  [field: string]: unknown;
}

export type Usage = InputUsage & { output_tokens: number };

/** All that a stream tells. */
export interface Message {
  model: string;
  content: ReplyBlock[];
  usage: Usage;
  cleared: BetaContextManagementResponse | undefined;
}

export function outputTokens(content: ReplyBlock[]): number {
  return Math.max(1, tokensOf(content.map((block) => blockPart(block, "reply"))));
}

/** A reply's events, in the order and shape of recorded traffic. A broken one ends early. */
export function eventsOf({ model, content, usage, cleared }: Message, reply: Reply): StreamEvent[] {
  const stop_reason = reply.stop ?? (reply.calls.length > 0 ? "tool_use" : "end_turn");
  const cut = reply.breaks !== undefined || stop_reason === "max_tokens";
  const blocks: StreamEvent[] = content.flatMap((block, index) => {
    const { start, deltas } = pieces(block, cut && index === content.length - 1);
    return [
      { type: "content_block_start", index, content_block: start },
      ...(index === 0 ? [{ type: "ping" }] : []),
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const unstopped = { stop_reason: null, stop_sequence: null, stop_details: null, container: null };
  const start = {
    type: "message_start",
    message: {
      model,
      id: newId("msg"),
      type: "message",
      role: "assistant",
      content: [],
      ...unstopped,
      usage: { ...usage, output_tokens: 1, service_tier: "standard", inference_geo: "global" },
    },
  };
  if (reply.breaks) return [start, ...blocks.slice(0, -1)];
  const stop_details =
    stop_reason === "refusal" ? { type: "refusal", category: "general_harms", explanation: null } : null;
  return [
    start,
    ...blocks,
    {
      type: "message_delta",
      delta: { ...unstopped, stop_reason, stop_details },
      usage,
      context_management: cleared,
    },
    { type: "message_stop" },
  ];
}

function pieces(block: ReplyBlock, cut: boolean): { start: ReplyBlock; deltas: object[] } {
  switch (block.type) {
    case "text":
      return {
        start: { ...block, text: "" },
        deltas: fragments(block.text).map((text) => ({ type: "text_delta", text })),
      };
    case "thinking":
      return {
        start: { ...block, thinking: "", signature: "" },
        deltas: [
          ...fragments(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })),
          { type: "signature_delta", signature: block.signature },
        ],
      };
    case "tool_use": {
      const whole = JSON.stringify(block.input);
      const json = cut ? whole.slice(0, Math.ceil(whole.length / 2)) : whole;
      // A member's input comes in one piece; any other tool's in fragments.
      const parts = ["", ...(block.toolset_name ? [json] : fragments(json))];
      return {
        start: { ...block, input: {} },
        deltas: parts.map((partial_json) => ({ type: "input_json_delta", partial_json })),
      };
    }
  }
}

/** Short pieces of a short text, and at most about 20 of a long one. */
function fragments(text: string): string[] {
  return text.match(new RegExp(`.{1,${Math.max(24, Math.ceil(text.length / 20))}}`, "gsu")) ?? [];
}
