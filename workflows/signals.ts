import { defineSignal, setDefaultSignalHandler, setHandler } from "@temporalio/workflow";
import type { z } from "zod";
import type { Decision } from "../task/log.js";
import { OWN_WRITE_SIGNAL, OwnWrite, SIGNALS } from "../task/signals.js";
import { hasEnded } from "../task/status.js";
import { brief } from "../task/text.js";
import type { People } from "./people.js";
import type { RunState } from "./state.js";

/** The backlog travels in one payload, of which Temporal allows 2 MiB. A character takes up to three bytes. */
const MAX_BACKLOG_LENGTH = 400_000;

/** Signals only change state, and the task's main line acts on it. One that changes nothing is recorded. */
export function handleSignals(state: RunState, people: People): void {
  const hasRoom = () => JSON.stringify(state.backlog).length < MAX_BACKLOG_LENGTH;

  function ignore(signal: string, why: string): void {
    if (hasRoom()) state.backlog.push({ kind: "ignored", signal: brief(signal), why: brief(why, 300) });
  }

  /** `handle` returns why it changed nothing, or undefined where it took effect. */
  function on<T>(name: string, schema: z.ZodType<T>, handle: (signal: T) => string | undefined): void {
    setHandler(defineSignal<[unknown]>(name), (input) => {
      if (hasEnded(state.status.state)) return;
      const parsed = schema.safeParse(input ?? {});
      const why = parsed.success
        ? handle(parsed.data)
        : parsed.error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; ");
      if (why) ignore(name, why);
    });
  }

  const decide = (verdict: Decision["verdict"], request: string, by?: string, text?: string) =>
    people.decide({ request, verdict, by, text });

  on("approve", SIGNALS.approve, ({ request, by, note, always }) =>
    people.decide({ request, verdict: "approve", by, text: note, always }),
  );
  on("deny", SIGNALS.deny, ({ request, by, note }) => decide("deny", request, by, note));
  on("answer", SIGNALS.answer, ({ request, by, text }) => decide("answer", request, by, text));
  on("pause", SIGNALS.pause, ({ by, takeOver }) => people.pause(by, takeOver));
  on("resume", SIGNALS.resume, ({ by, tookOver = false }) => people.resume(by, tookOver));
  on("tell", SIGNALS.tell, (words) =>
    hasRoom() ? people.tell(words) : "Too many messages are waiting to be read.",
  );
  on(OWN_WRITE_SIGNAL, OwnWrite, (write) => people.noteOwnWrite(write));
  setDefaultSignalHandler((name) => ignore(name, "There is no such signal."));
}
