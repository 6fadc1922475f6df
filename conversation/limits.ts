import type { Part, Session } from "../task/log.js";
import { imageTokens } from "./coordinates.js";
import { type Exchange, partsOf, transcribe } from "./transcript.js";
import { promptTokens } from "./usage.js";

/** The turns reserved for getting the model's notes. It may ignore the request for them twice. */
const SPARE_TURNS = 3;
/** How many of the latest turns are averaged to estimate the size of a turn. */
const SAMPLE_TURNS = 5;
/** The tokens reserved for the request for notes and the reply that holds them. */
const NOTES_TOKENS = 8000;
/** The JSON overhead of one part: its block, and the result that holds it. */
const BLOCK_BYTES = 250;

/**
 * The most that a session uploads. Every turn uploads the session's images again, so upload time grows with the square
 * of its length. Total time is least when a session's uploads take as long as starting a new session, which we estimate
 * at 30 s: three turns of the model, and the checks. This value is 30 s at 100 Mbit/s.
 */
const UPLOAD_BYTES = 375_000_000;

/**
 * Whether the next request should ask for notes. This works whether or not the latest reply's results are logged yet. A
 * session gets at least one turn, so that a task always makes progress.
 */
export function isFull(session: Session, maxTurns: number): boolean {
  const { params, limits, prices } = session.start.terms;
  const replies = session.events.filter((event) => event.kind === "reply");
  const latest = replies.at(-1);
  if (!latest) return false;
  // At most half of the turns are reserved, or a short session would have none left for work.
  if (replies.length >= Math.max(maxTurns - SPARE_TURNS, maxTurns / 2)) return true;
  if (sum(replies, (reply) => reply.requestBytes) >= UPLOAD_BYTES) return true;

  const exchanges = transcribe(session);
  // Right after a reply its results are still to come, and are assumed to be of average size.
  const pending = session.events.at(-1) === latest ? 1 : 0;
  const sample = typicalTurns(exchanges.slice(0, exchanges.length - pending));
  // The session is full unless the reserved turns would still fit after one more turn.
  const ahead = pending + SPARE_TURNS + 1;
  const spare = (measure: (exchange: Exchange) => number) => (ahead * sum(sample, measure)) / sample.length;
  const tokens = promptTokens(latest.usage) + sum(exchanges.slice(-1), tokensOf) + NOTES_TOKENS;
  return (
    tokens + spare(tokensOf) > Math.min(limits.tokens, prices.long?.above ?? Infinity) ||
    sum(exchanges, imageCount) + Math.max(spare(imageCount), ahead) > limits.images ||
    jsonBytes(params) + sum(exchanges, bytesOf) + spare(bytesOf) > limits.requestBytes
  );
}

/**
 * The turns to average. Before the first whole turn, the first screenshot stands in for one, without the goal and the
 * notes.
 */
function typicalTurns([opening, ...turns]: Exchange[]): Exchange[] {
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
