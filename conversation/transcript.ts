import type { Call } from "../task/call.js";
import { type EventOf, type Part, type Result, type Session, textPart } from "../task/log.js";
import { ownWriteText, REMINDER, tellText } from "./notices.js";

/** Pruning invalidates the cache, so it is done only once in many turns. */
const PRUNE = { everyTurns: 25, keep: 3 };

export interface Answer {
  call: Call;
  failed: boolean;
  parts: Part[];
}

/** A user message, with the reply before it where there is one. */
export interface Exchange {
  reply?: EventOf<"reply">;
  answers: Answer[];
  /** What follows the answers: notices and people's words. */
  parts: Part[];
}

/**
 * What the model is shown of a session. Whatever the log holds, every call gets one answer and no message or text is
 * empty. A longer log gives the same exchanges followed by new ones, except for pruned screenshots.
 */
export function transcribe({ start, events }: Session): Exchange[] {
  let last: Exchange = { answers: [], parts: sendable(start.parts) };
  const exchanges = [last];
  let turns = 0;
  let prunedAt = 0;

  // Runs at each point of the log where a request was sent, so that later requests repeat that one's content exactly.
  const closeRequest = () => {
    if (partsOf(last).length === 0) last.parts.push(textPart(REMINDER));
    if (start.terms.context === "prune" && turns - prunedAt >= PRUNE.everyTurns) {
      prune(exchanges);
      prunedAt = turns;
    }
  };

  for (const event of events) {
    switch (event.kind) {
      case "reply":
        closeRequest();
        turns++;
        last = { reply: event, answers: event.calls.map(unanswered), parts: [] };
        exchanges.push(last);
        break;
      case "discarded":
        closeRequest();
        break;
      case "results":
        for (const result of event.results) record(last, result);
        break;
      case "notice":
        last.parts.push(...sendable(event.parts));
        break;
      case "tell":
        last.parts.push(...sendable([textPart(tellText(event.text))]));
        break;
      case "own_write":
        last.parts.push(textPart(ownWriteText(event)));
        break;
      default:
    }
  }
  closeRequest();
  return exchanges;
}

/** All that a user message holds, in order. */
export function partsOf({ answers, parts }: Exchange): Part[] {
  return [...answers.flatMap((answer) => answer.parts), ...parts];
}

function unanswered(call: Call): Answer {
  return {
    call,
    failed: true,
    parts: [textPart("No result was recorded. This call may or may not have run.")],
  };
}

function record({ answers }: Exchange, { call, failed, parts }: Result): void {
  const answer = answers.find((one) => one.call.id === call);
  if (!answer) return;
  const kept = sendable(parts).filter((part) => !failed || part.type === "text");
  answer.failed = failed;
  answer.parts = kept.length > 0 ? kept : [textPart(failed ? "The call failed." : "OK")];
}

/** The API refuses blank text. */
function sendable(parts: Part[]): Part[] {
  return parts.filter((part) => part.type === "image" || part.text.trim() !== "");
}

function prune(exchanges: Exchange[]): void {
  let excess = exchanges.flatMap(partsOf).filter((part) => part.type === "image").length - PRUNE.keep;
  for (const holder of exchanges.flatMap((exchange) => [...exchange.answers, exchange])) {
    holder.parts = holder.parts.map((part) =>
      part.type === "image" && excess-- > 0 ? textPart("[An old screenshot was removed.]") : part,
    );
  }
}
