import type { Entry, Event } from "../../task/log.js";

export const PHASES = ["model", "desktop", "checks", "people"] as const;
type Phase = (typeof PHASES)[number];

/** Attributes the time between each two entries to what the task was waiting for. */
export function timeSpent(entries: readonly Entry[]): Record<Phase, number> {
  const spent = { model: 0, desktop: 0, checks: 0, people: 0 };
  let [asking, paused] = [false, false];
  for (const [index, { at, event }] of entries.entries()) {
    const before = entries[index - 1];
    if (before) {
      // Entries come from several workers, whose clocks may differ.
      const ms = Math.max(0, Date.parse(at) - Date.parse(before.at));
      spent[asking || paused ? "people" : phaseBetween(before.event, event)] += ms;
    }
    if (event.kind === "request" || event.kind === "decision") asking = event.kind === "request";
    if (event.kind === "pause" || event.kind === "resume") paused = event.kind === "pause";
  }
  return spent;
}

function phaseBetween(before: Event, event: Event): Phase {
  if (event.kind === "discarded" || (event.kind === "reply" && !event.routine)) return "model";
  // The first checks on a new desktop include its start, which takes far longer than they do.
  return event.kind === "checks" && before.kind !== "task" && before.kind !== "lost" ? "checks" : "desktop";
}
