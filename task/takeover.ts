import { z } from "zod";

/** One pause of a task in which a person has its desktop. `number` is the time at which that pause began. */
export const Takeover = z.object({ task: z.string(), number: z.number() });
export type Takeover = z.infer<typeof Takeover>;

/** The name under which the guard records that a write left the sandbox during a takeover. */
export function markOf({ number }: Pick<Takeover, "number">): string {
  return `takeover:${number}`;
}

/** Strips the query and the path's parameters, which may hold a password or a session id. */
export function withoutQuery(url: string): string {
  return url.replace(/[?;].*/s, "");
}

/** What a person who has the desktop can ask of its host, besides moving the mouse and pressing keys. */
export const TakeoverCommand = z.discriminatedUnion("kind", [
  /** Does nothing. It is sent only to get the list of held requests. */
  z.object({ kind: z.literal("look") }),
  /** Types any text, as the model does. The viewer's own key events cover only Latin-1. */
  z.object({ kind: z.literal("type"), text: z.string().min(1).max(2000) }),
  z.object({ kind: z.literal("decide"), request: z.string(), approved: z.boolean() }),
]);
export type TakeoverCommand = z.infer<typeof TakeoverCommand>;

/** The requests that the task's rules hold, of those made during a takeover. `text` is as in a `Request`. */
export const OwnRequests = z.array(z.object({ id: z.string(), text: z.string() }));
export type OwnRequests = z.infer<typeof OwnRequests>;
