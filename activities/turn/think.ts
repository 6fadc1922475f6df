import { activityInfo, cancellationSignal } from "@temporalio/activity";
import { isFull } from "../../conversation/limits.js";
import { ASK_FOR_NOTES, REMINDER } from "../../conversation/notices.js";
import { LogWriter } from "../../store/log-writer.js";
import { callMayCommit, describeCall } from "../../task/call.js";
import { type EventOf, type Image, textPart } from "../../task/log.js";
import { Usage } from "../../task/status.js";
import { brief } from "../../task/text.js";
import { type Appended, type Dependencies, type LogPosition, sessionOf } from "../context.js";
import { noteForRetry } from "../heartbeats.js";

const NUDGES = { reminder: REMINDER, notes: ASK_FOR_NOTES };
export type Nudge = keyof typeof NUDGES;

/** A reply in brief, which is all that the workflow needs of it. */
export type ReplySummary =
  | EventOf<"discarded">
  | { kind: "words"; usage: Usage; full: boolean; text: string }
  | { kind: "calls"; usage: Usage; full: boolean; summary: string; mayCommit: boolean };

/** The record in which this activity stores the replies that it has paid for, so that a retry does not pay again. */
export function receiptOf(log: LogWriter) {
  const { workflowExecution, activityId } = activityInfo();
  return log.store.records.receipt(`${workflowExecution?.runId}-${activityId}`);
}

export function createThink({ store, ask }: Dependencies) {
  return async function think(
    { cursor, backlog }: LogPosition,
    { turn, nudges }: { turn: number; nudges: Nudge[] },
  ): Promise<Appended<ReplySummary>> {
    const log = await LogWriter.open(store(cursor.task), cursor);
    const receipt = receiptOf(log);
    const paid = activityInfo().attempt > 1 ? await receipt.read() : undefined;

    if (paid) {
      for (const text of paid.entries) log.addText(text);
    } else {
      log.add(...backlog);
      for (const nudge of nudges) log.add({ kind: "notice", parts: [textPart(NUDGES[nudge])] });
      const image = ({ hash }: Image) => log.store.blobs.get(hash);
      const reply = lostReply() ?? (await ask(sessionOf(log), image, cancellationSignal(), noteForRetry));
      log.add(reply.kind === "reply" ? { ...reply, turn } : reply);
      await receipt.write({ usage: reply.usage, entries: log.added });
    }
    return { value: summarizeReply(log), cursor: await log.commit() };
  };
}

/** The reply that an earlier attempt was reading when it died. It is billed all the same. */
function lostReply(): EventOf<"discarded"> | undefined {
  const usage = Usage.safeParse(activityInfo().heartbeatDetails).data;
  return usage && { kind: "discarded", cause: "broken", why: "The reply was lost with its worker.", usage };
}

function summarizeReply(log: LogWriter): ReplySummary {
  const session = sessionOf(log);
  const reply = session.events.at(-1);
  if (reply?.kind === "discarded") return reply;
  if (reply?.kind !== "reply") throw new Error("The log does not end in a reply.");

  const { usage, calls, narration } = reply;
  const full = isFull(session, log.origin.spec.session.turns);
  if (calls.length === 0) return { kind: "words", usage, full, text: brief(narration, 2000) };
  return {
    kind: "calls",
    usage,
    full,
    summary: brief(calls.map((call) => brief(describeCall(call), 60)).join(", "), 180),
    mayCommit: calls.some(callMayCommit),
  };
}
