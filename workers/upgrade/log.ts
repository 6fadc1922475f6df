// Where the turn log of a workflow stands, read from its history and not from a replay. The memo's head may lag.
import { z } from "zod";
import type { LogPosition } from "../../activities/context.js";
import type { Store } from "../../store/store.js";
import { Event, Hash } from "../../task/log.js";
import { SIGNALS } from "../../task/signals.js";
import { addUsage, NO_USAGE, type Status } from "../../task/status.js";
import type { History } from "./history.js";

const Cursor = z.object({ task: z.string(), origin: Hash, head: Hash, checkpoint: Hash.optional() });
const Stepped = z.object({ cursor: Cursor });
const Place = Stepped.extend({ backlog: z.array(Event) });
const Continued = z.object({ continued: Place });

/** The log's head, and the events that have yet to join it. Undefined where the log has not been begun. */
export function placeIn({ input, activities, signals }: History): LogPosition | undefined {
  let place: LogPosition | undefined = Continued.safeParse(input).data?.continued;
  let heardUntil = 0;
  for (const { at, args, result } of activities) {
    const given = Place.safeParse(args[0]).data;
    if (given) [place, heardUntil] = [given, at];
    const cursor = Stepped.safeParse(result).data?.cursor;
    if (cursor) place = { cursor, backlog: [] };
  }
  const unheard = signals.filter(({ at }) => at > heardUntil).flatMap((signal) => eventOf(signal) ?? []);
  return place && { cursor: place.cursor, backlog: [...place.backlog, ...unheard] };
}

/** A decision that no step has been given has had no effect, and its request ends with the desktop. */
function eventOf({ name, input }: History["signals"][number]): Event | undefined {
  const read = <Signal>(schema: z.ZodType<Signal>, event: (signal: Signal) => Event) =>
    schema.transform(event).safeParse(input ?? {}).data;
  switch (name) {
    case "tell":
      return read(SIGNALS.tell, (words) => ({ kind: "tell", ...words }));
    case "pause":
      return read(SIGNALS.pause, (pause) => ({ kind: "pause", ...pause }));
    case "resume":
      return read(SIGNALS.resume, ({ by, tookOver = false }) => ({
        kind: "resume",
        by,
        tookOver,
        stale: true,
      }));
    default:
      return undefined;
  }
}

/** All that has happened, oldest first. */
export async function eventsUpTo(store: Store, { cursor, backlog }: LogPosition): Promise<Event[]> {
  const entries = await store(cursor.task).entries.between(null, cursor.head);
  return [...entries.map(({ event }) => event), ...backlog];
}

/** What a status counts. The turns of a learned routine are not the model's. */
export function countsIn(events: Event[]): Pick<Status, "turns" | "sessions" | "usage"> {
  return {
    turns: events.filter((event) => event.kind === "reply" && !event.routine).length,
    sessions: events.findLast((event) => event.kind === "session")?.number ?? 1,
    usage: events.flatMap((event) => ("usage" in event ? event.usage : [])).reduce(addUsage, NO_USAGE),
  };
}

/** The status with which a log was sealed, if it was. */
export async function sealedStatus(store: Store, id: string): Promise<Status | undefined> {
  const outcome = await store(id).records.outcome.read();
  const end = outcome && (await store(id).entries.get(outcome.head)).event;
  return end?.kind === "end" ? end.status : undefined;
}
