import { deriveNotes, openingText, ownWriteText } from "../conversation/notices.js";
import { createSessionConfig } from "../conversation/session-config.js";
import type { LogWriter } from "../store/log-writer.js";
import type { DelegatedTool } from "../task/call.js";
import { type Entry, type Event, type Session, textPart } from "../task/log.js";
import type { CheckResult } from "../task/status.js";
import { brief } from "../task/text.js";
import { storedWork } from "./checkpoint.js";
import { type Dependencies, sandboxActivity } from "./context.js";
import { encode, show } from "./screenshots.js";
import { reportRefusals } from "./turn/traffic.js";
import { decidedRequestsIn, latestTurn, savedNotes } from "./turn/turn.js";

export interface Opening {
  number: number;
  checks: CheckResult[];
  /** What the model must know of how the last session ended. */
  interruption?: string;
  delegated?: DelegatedTool[];
}

/** Begins a conversation from the goal, the people's words, the notes, the checks and a new screenshot. */
export function createStartSession(dependencies: Dependencies) {
  return sandboxActivity(
    dependencies,
    async ({ log, spec, sandbox, apps }, { number, checks, interruption, delegated }: Opening) => {
      const { words, notes } = carriedOver(log);
      const files = (await storedWork(log)).map(({ path }) => path);
      const text = openingText({
        goal: spec.goal,
        now: new Date(),
        files,
        session: number,
        words,
        notes,
        checks,
        interruption,
      });

      const config = createSessionConfig(spec, dependencies.catalog, delegated, apps);
      const frame = await sandbox.look("settled");
      const parts = [textPart(text), ...show(log, await encode(frame, config), frame)];
      log.add({ kind: "session", number, terms: config, parts, words, notes });
      const refusals = reportRefusals(log, await sandbox.traffic());
      if (refusals.length > 0) log.add({ kind: "notice", parts: refusals });
    },
  );
}

/** What a new session inherits from the log: everything that people have said, and notes on the last session. */
function carriedOver({ session: last, entries }: LogWriter) {
  const words = [...(last?.start.words ?? []), ...wordsIn(entries.map(({ event }) => event))];
  return { words, notes: last && notesOn(last, entries) };
}

/** The model's own notes if its last reply saved some, and otherwise notes made from the log. */
function notesOn(session: Session, entries: readonly Entry[]): string | undefined {
  const turn = session.events.some(({ kind }) => kind === "reply") ? latestTurn(entries) : undefined;
  return (turn && savedNotes(turn.calls, turn.results)) || deriveNotes(session);
}

/** What people told, sent, answered and denied, in order. An approval is used once, so only its note carries over. */
function wordsIn(events: Event[]): string[] {
  const decidedRequests = decidedRequestsIn(events);
  return events.flatMap((event) => {
    if (event.kind === "tell") return [event.text];
    if (event.kind === "own_write") return [ownWriteText(event)];
    const decided = decidedRequests.find(({ decision }) => decision === event);
    if (!decided || decided.decision.withdrawn) return [];
    const { verdict, text } = decided.decision;
    const about = JSON.stringify(brief(decided.request.text, 300));
    if (verdict === "deny") return [`Denied ${about}. ${text ?? ""}`.trim()];
    return text ? [`In reply to ${about}: ${text}`] : [];
  });
}
