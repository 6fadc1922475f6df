import type {
  BetaImageBlockParam,
  BetaTextBlockParam,
  BetaToolResultBlockParam,
  MessageCreateParamsBase,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { z } from "zod";
import type { EventOf, Image, Part, Session } from "../task/log.js";
import { type Exchange, transcribe } from "./transcript.js";

/** Cache breakpoints are set on blocks, which every platform accepts. Bedrock rejects the request-level kind. */
export const CACHE_BREAKPOINT = { type: "ephemeral" } as const;

// The log keeps params and replies as plain JSON. They had the SDK's types when they were written, so they are not
// validated again.
const Request = z.custom<MessageCreateParamsBase>();

/** The next request of a session. `data` returns the string to send as each image's data. */
export function buildRequest(session: Session, data: (image: Image) => string): MessageCreateParamsBase {
  const { params, limits } = session.start.terms;
  const wasCutOff = session.events.some((event) => event.kind === "discarded" && event.cause === "cut_off");
  const exchanges = transcribe(session);
  const request = {
    ...params,
    // Half of the limit is far more than a turn needs. It bounds the cost of a runaway reply, and leaves room for a
    // longer retry.
    max_tokens: wasCutOff ? limits.outputTokens : Math.ceil(limits.outputTokens / 2),
    messages: exchanges.flatMap((exchange, index) => [
      ...(exchange.reply ? [{ role: "assistant", content: replyBlocks(exchange.reply) }] : []),
      // The last breakpoint writes the cache. The one before it reads the cache, however many blocks a long reply put
      // between them.
      { role: "user", content: userBlocks(exchange, data, index >= exchanges.length - 2) },
    ]),
  };
  return Request.parse(wellFormed(request));
}

/**
 * Replaces lone surrogates, which the API rejects anywhere. They are the only characters that JSON escapes as `\udXXX`.
 */
function wellFormed(value: object): unknown {
  const json = JSON.stringify(value).replace(/\\(\\|ud[89a-f]..)/g, (escape) =>
    escape === "\\\\" ? escape : "\ufffd",
  );
  return JSON.parse(json);
}

/**
 * The API may return blank text, or a reply with nothing but thinking or nothing at all, but it rejects those as input.
 */
function replyBlocks({ content }: EventOf<"reply">) {
  const blocks = content.filter((block) => block.type !== "text" || String(block.text).trim() !== "");
  const silent = blocks.every((block) => block.type !== "text" && block.type !== "tool_use");
  return silent ? [...blocks, { type: "text", text: "(No reply.)" }] : blocks;
}

function userBlocks({ answers, parts }: Exchange, data: (image: Image) => string, hasBreakpoint: boolean) {
  const toBlock = (part: Part): BetaTextBlockParam | BetaImageBlockParam =>
    part.type === "text"
      ? { type: "text", text: part.text }
      : { type: "image", source: { type: "base64", media_type: part.mediaType, data: data(part) } };
  const results = answers.map(
    (answer): BetaToolResultBlockParam => ({
      type: "tool_result",
      tool_use_id: answer.call.id,
      ...(answer.call.toolset !== undefined && { toolset_name: answer.call.toolset }),
      ...(answer.failed && { is_error: true }),
      content: answer.parts.map(toBlock),
    }),
  );
  const blocks = [...results, ...parts.map(toBlock)];
  const last = blocks.at(-1);
  if (hasBreakpoint && last) last.cache_control = CACHE_BREAKPOINT;
  return blocks;
}
