import { z } from "zod";
import { type Region, Size } from "./action.js";
import { Call } from "./call.js";
import { Window } from "./screen.js";
import { SessionConfig } from "./session-config.js";
import { Spec } from "./spec.js";
import { CheckResult, Request, Settled, Status, Usage } from "./status.js";
import { ValueType } from "./values.js";

/** The SHA-256 of a blob, in hex. It is also the blob's name. */
export const Hash = z.string().regex(/^[0-9a-f]{64}$/);
export type Hash = z.infer<typeof Hash>;

export const Image = Size.extend({
  type: z.literal("image"),
  hash: Hash,
  mediaType: z.enum(["image/png", "image/jpeg"]),
  bytes: z.int(),
});
export type Image = z.infer<typeof Image>;

export const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  Image,
]);
export type Part = z.infer<typeof Part>;

export function textPart(text: string): Part {
  return { type: "text", text };
}

/** A path under ~/work, with forward slashes. It cannot point outside the folder that it is joined to. */
const WorkPath = z
  .string()
  .refine((path) => !path.includes("\0") && path.split("/").every((part) => !["", ".", ".."].includes(part)));

export const StoredFile = z.object({ path: WorkPath, hash: Hash, bytes: z.int() });
export type StoredFile = z.infer<typeof StoredFile>;

export const Result = z.object({
  /** The id of the call that this answers. */
  call: z.string(),
  failed: z.boolean(),
  /** Never empty, and only text where the call failed. */
  parts: z.array(Part),
});
export type Result = z.infer<typeof Result>;

/** The screen as a person was shown it. `marked` is the same with a frame around the control that it is about. */
export const ShownScreen = z.object({ image: Image, window: Window, marked: Image.optional() });
export type ShownScreen = z.infer<typeof ShownScreen>;

/** Who did it. `signedIn`: the console verified the name by the person's own link. Otherwise the name is unverified. */
const sender = { by: z.string().optional(), signedIn: z.boolean().optional() };

export const Decision = Settled.extend({
  /** The answer, or the note on an approval or a denial. */
  text: z.string().optional(),
  always: z.boolean().optional(),
  ...sender,
});
export type Decision = z.infer<typeof Decision>;

/**
 * A request before it gets its id. `held` and `step` are as in the `request` event. `mark` is the region of the screen
 * to highlight.
 */
export interface Question extends Omit<Request, "id"> {
  held?: string | undefined;
  step?: string | undefined;
  mark?: Region | undefined;
}

/** One step of a routine or a look-up, in words. It has no screenshot if a retry found it done already. */
export const LoggedStep = z.object({
  text: z.string(),
  failure: z.string().optional(),
  image: Image.optional(),
});
export type LoggedStep = z.infer<typeof LoggedStep>;

/** What a table's row has besides the inputs of its task. */
const RowOrigin = z.object({
  /** The id of its batch. */
  batch: z.string().optional(),
  /**
   * `columns` names the inputs that are the row's cells. `marks` names those by which a check can tell it from other
   * rows.
   */
  columns: z.array(z.string()),
  marks: z.array(z.string()),
  /** The values that identify the row. */
  key: z.array(z.string()).optional(),
  lines: z.array(z.record(z.string(), z.string())).optional(),
  types: z.record(z.string(), ValueType).optional(),
  /** The task's `files` that belong to this row alone. */
  files: z.array(z.string()).optional(),
});

/** Something that happened in a task. An event is sent to the model only if the comment on its kind says so. */
export const Event = z.discriminatedUnion("kind", [
  /** The first entry of every log. A batch has a `table`. */
  z.object({
    kind: z.literal("task"),
    spec: Spec,
    files: z.array(StoredFile),
    /** This field occurs only in logs of version 0.1, as does the `routine` of a session or a reply. */
    shelf: Hash.optional(),
    table: Hash.optional(),
    row: RowOrigin.optional(),
  }),
  /** Begins a conversation; `parts` is sent as its first message. `words` is all that people said before it. */
  z.object({
    kind: z.literal("session"),
    number: z.int(),
    terms: SessionConfig,
    parts: z.array(Part),
    words: z.array(z.string()),
    notes: z.string().optional(),
    routine: z.object({ task: z.string(), id: Hash, signsIn: z.boolean() }).optional(),
  }),
  /** `content` is sent back exactly as it came; `calls` and `narration` are our reading of it. */
  z.object({
    kind: z.literal("reply"),
    turn: z.int(),
    routine: z.object({ step: z.int() }).optional(),
    content: z.array(z.looseObject({ type: z.string() })),
    calls: z.array(Call),
    narration: z.string(),
    usage: Usage,
    requestBytes: z.int(),
    ms: z.number(),
  }),
  /** A reply that was paid for and cannot be used. */
  z.object({
    kind: z.literal("discarded"),
    cause: z.enum(["cut_off", "broken", "overflow", "refused"]),
    why: z.string(),
    usage: Usage,
  }),
  /** Sent as tool results. One reply has several of these where its calls waited for a person. */
  z.object({ kind: z.literal("results"), results: z.array(Result), ms: z.number() }),
  /** Deskhand's own words, sent after the turn's results. */
  z.object({ kind: z.literal("notice"), parts: z.array(Part) }),
  /** A person's words, sent after the turn's results. */
  z.object({ kind: z.literal("tell"), text: z.string(), ...sender }),
  /** `held` is the guard's id of the held request, and `step` is its key for the step that waits. */
  z.object({
    kind: z.literal("request"),
    request: Request,
    sight: ShownScreen.optional(),
    held: z.string().optional(),
    step: z.string().optional(),
  }),
  Decision.extend({ kind: z.literal("decision"), image: Hash.optional() }),
  z.object({ kind: z.literal("pause"), ...sender, takeOver: z.boolean().optional() }),
  /** `stale`: the screen may no longer be the one that the model saw. */
  z.object({
    kind: z.literal("resume"),
    ...sender,
    tookOver: z.boolean(),
    stale: z.boolean(),
  }),
  z.object({ kind: z.literal("cancel"), ...sender }),
  /**
   * A person who had taken over the desktop released a held request of their own. The model is told after the turn's
   * results.
   */
  z.object({ kind: z.literal("own_write"), method: z.string(), url: z.string(), by: z.string().optional() }),
  /** A signal that changed nothing. */
  z.object({ kind: z.literal("ignored"), signal: z.string(), why: z.string() }),
  /** What the allowlist kept from loading, with the values of `--allow` that would let it through. */
  z.object({
    kind: z.literal("refused"),
    refusals: z.array(z.object({ host: z.string(), allow: z.array(z.string()), why: z.string() })),
  }),
  z.object({ kind: z.literal("checks"), checks: z.array(CheckResult), images: z.array(Image), usage: Usage }),
  /** Steps of a routine or a look-up, and what came of them. */
  z.object({
    kind: z.literal("steps"),
    title: z.string(),
    steps: z.array(LoggedStep),
    outcome: z.string().optional(),
    /** The guard's key for the model's call, if the model asked for these steps. */
    call: z.string().optional(),
    /** The images that the model named in these steps, for use in its later steps and routines. */
    crops: z.record(z.string(), z.string()).optional(),
  }),
  /** The result of a call that the workflow carried out. It is sent to the model as a tool result. */
  Result.omit({ call: true }).extend({ kind: z.literal("delegated") }),
  /** What a batch has to say about its routine. */
  z.object({ kind: z.literal("note"), text: z.string() }),
  /**
   * A snapshot of ~/work. A file is read again only when its `stamp` changes. `loss` says what Calc has irreversibly
   * dropped from a workbook. `skipped` names the files that exceeded a limit.
   */
  z.object({
    kind: z.literal("checkpoint"),
    files: z.array(StoredFile.extend({ stamp: z.string(), loss: z.string().optional() })),
    skipped: z.array(z.string()),
  }),
  z.object({ kind: z.literal("lost"), why: z.string() }),
  /** The last entry. `files` is what the task created or changed. */
  z.object({ kind: z.literal("end"), status: Status, files: z.array(StoredFile) }),
]);
export type Event = z.infer<typeof Event>;
export type EventOf<Kind extends Event["kind"]> = Extract<Event, { kind: Kind }>;

export const LOG_FORMAT = 1;

/** One immutable blob of the turn log. Its hash covers its parent's, so the chain shows tampering. */
export const StoredEntry = z.object({
  format: z.literal(LOG_FORMAT),
  parent: Hash.nullable(),
  at: z.iso.datetime(),
  event: Event,
});
export type Entry = z.infer<typeof StoredEntry> & { hash: Hash };

/** A place in a task's log. It is all that Temporal's history holds of the log. */
export interface Cursor {
  task: string;
  /** The `task` entry. */
  origin: Hash;
  head: Hash;
  /** The latest `checkpoint` entry. */
  checkpoint?: Hash;
}

/** One conversation: the event that began it, then all that followed. */
export interface Session {
  start: EventOf<"session">;
  events: readonly Event[];
}

/** Every image that an event names. */
export function imagesOf(event: Event): Image[] {
  const images = (parts: Part[]) => parts.filter((part) => part.type === "image");
  switch (event.kind) {
    case "session":
    case "notice":
    case "delegated":
      return images(event.parts);
    case "results":
      return event.results.flatMap((result) => images(result.parts));
    case "request":
      return [event.sight?.image, event.sight?.marked].flatMap((image) => image ?? []);
    case "checks":
      return event.images;
    case "steps":
      return event.steps.flatMap(({ image }) => image ?? []);
    default:
      return [];
  }
}
