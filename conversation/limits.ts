import type { Part, Session } from "../task/log.js";
import { imageTokens } from "./coordinates.js";
import { type Exchange, partsOf, transcribe } from "./transcript.js";
import { promptTokens } from "./usage.js";

/** The model may ignore the request for notes twice. */
const SPARE_TURNS = 3;
/** How many of the latest turns say what an ordinary one weighs. */
const SAMPLE_TURNS = 5;
/** For the request for notes, and for the reply that holds them. */
const NOTES_TOKENS = 8000;
/** JSON around a part: its block, and the result that holds it. */
const BLOCK_BYTES = 250;

/**
 * Every turn uploads the session's images again, so upload time grows with the square of a session's length.
 * Total time is least where a session's uploads take as long as changing sessions does, which we put at 30 s:
 * three turns of the model and the checks. This is 30 s at 100 Mbit/s.
 */
const UPLOAD_BYTES = 375_000_000;

/**
 * Whether the next request should ask for notes, be the latest reply's results logged yet or not. A session
 * gets at least one turn, so that a task always moves on.
 */
export function isFull(session: Session, maxTurns: number): boolean {
  const { params, limits, prices } = session.start.terms;
  const replies = session.events.filter((event) => event.kind === "reply");
  const latest = replies.at(-1);
  if (!latest) return false;
  // A short session would otherwise keep all of its turns spare.
  if (replies.length >= Math.max(maxTurns - SPARE_TURNS, maxTurns / 2)) return true;
  if (sum(replies, (reply) => reply.requestBytes) >= UPLOAD_BYTES) return true;

  const exchanges = transcribe(session);
  // Right after a reply its results are still to come, and they are taken to be of ordinary size.
  const pending = session.events.at(-1) === latest ? 1 : 0;
  const sample = ordinaryTurns(exchanges.slice(0, exchanges.length - pending));
  // The question is whether the spare turns would still fit after one more.
  const ahead = pending + SPARE_TURNS + 1;
  const spare = (measure: (exchange: Exchange) => number) => (ahead * sum(sample, measure)) / sample.length;
  const tokens = promptTokens(latest.usage) + sum(exchanges.slice(-1), tokensOf) + NOTES_TOKENS;
  return (
    tokens + spare(tokensOf) > Math.min(limits.tokens, prices.long?.above ?? Infinity) ||
    sum(exchanges, imageCount) + Math.max(spare(imageCount), ahead) > limits.images ||
    jsonBytes(params) + sum(exchanges, bytesOf) + spare(bytesOf) > limits.requestBytes
  );
}

/** Until there is a whole turn, the first screenshot stands for one. The goal and the notes beside it do not. */
function ordinaryTurns([opening, ...turns]: Exchange[]): Exchange[] {
  if (turns.length > 0) return turns.slice(-SAMPLE_TURNS);
  return [{ answers: [], parts: opening?.parts.filter((part) => part.type === "image") ?? [] }];
}

function tokensOf(exchange: Exchange): number {
  // Two bytes a token overstates prose, and is about right for figures and for Chinese.
  const measure = (part: Part) =>
    part.type === "image" ? imageTokens(part) : Buffer.byteLength(part.text) / 2;
  return (exchange.reply?.usage.output ?? 0) + sum(partsOf(exchange), measure);
}

function imageCount(exchange: Exchange): number {
  return partsOf(exchange).filter((part) => part.type === "image").length;
}

function bytesOf(exchange: Exchange): number {
  const measure = (part: Part) =>
    BLOCK_BYTES + (part.type === "image" ? (part.bytes * 4) / 3 : jsonBytes(part.text));
  return jsonBytes(exchange.reply?.content ?? []) + sum(partsOf(exchange), measure);
}

function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function sum<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
