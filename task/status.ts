import { z } from "zod";
import { Card, describeCard } from "./card.js";
import { Allowance } from "./grant.js";

/** Tokens as the API reported them, and their price. */
export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  usd: z.number(),
});
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, usd: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    usd: Math.round((a.usd + b.usd) * 1e9) / 1e9,
  };
}

export const CheckResult = z.object({
  kind: z.enum(["run", "http", "look", "lookUp"]),
  passed: z.boolean(),
  detail: z.string(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Something that only a person can settle. */
export const Request = z.object({
  id: z.string(),
  kind: z.enum(["approval", "question", "request", "action", "limit", "stuck", "routine"]),
  text: z.string(),
  card: Card.optional(),
  /** What an approval with `always` allows from then on. If this is absent, such an approval is refused. */
  always: Allowance.optional(),
  /** A denial ends the task. Otherwise the model hears of it, and goes on. */
  denialEnds: z.boolean().optional(),
  /** When the task fails if nobody has decided. There is no deadline while a person has the desktop. */
  deadline: z.iso.datetime().optional(),
});
export type Request = z.infer<typeof Request>;

/** How a request was settled. */
export const Settled = z.object({
  request: z.string(),
  verdict: z.enum(["approve", "deny", "answer"]),
  by: z.string().optional(),
  /** The request was not denied, but replaced by one that a person sent during a takeover. */
  withdrawn: z.boolean().optional(),
  /** The id of the order that settled it. */
  order: z.string().optional(),
});
export type Settled = z.infer<typeof Settled>;

export const END_STATES = ["succeeded", "failed", "cancelled"] as const;
export const State = z.enum(["running", "waiting", "paused", ...END_STATES]);
export type State = z.infer<typeof State>;

export function hasEnded(state: State): boolean {
  return END_STATES.some((end) => end === state);
}

/** How a row of a table can end. `unknown`: nothing shows whether its save took effect. `partial`: some parts are done. */
export const RowEnd = z.enum([...END_STATES, "skipped", "unknown", "partial"]);
export type RowEnd = z.infer<typeof RowEnd>;

/** `pending`: the batch leaves the row to a later one, because of `--limit` or `--dry-run`. */
export const RowOutcome = z.enum([...RowEnd.options, "pending"]);
export type RowOutcome = z.infer<typeof RowOutcome>;

/** How far a batch has come. */
export const Tally = z.object({
  /** The hash of its table in the store. */
  table: z.string(),
  total: z.int(),
  /** How many rows have each outcome. An outcome with no rows may be left out. */
  ended: z.partialRecord(RowOutcome, z.int()),
  /** How many of the rows that succeeded needed no model. */
  replayed: z.int(),
  /** The rows under way. `row` is the number that a spreadsheet shows. */
  active: z.array(z.object({ row: z.int(), key: z.string(), task: z.string(), state: State })),
  /** Estimated from the speed of the latest rows. */
  secondsLeft: z.number().nullable(),
  /** The hash of the routine that the model has written, in the batch's store. */
  routine: z.string().optional(),
  /** The latest message about whether a routine does the rows. */
  note: z.string().optional(),
  /** Sentences that describe the totals and notes in the file, which the batch does not treat as rows. */
  leftOut: z.array(z.string()).optional(),
});
export type Tally = z.infer<typeof Tally>;

export const Status = z.object({
  id: z.string(),
  state: State,
  /** Why the task failed, or why it is making no progress. */
  reason: z.string().nullable(),
  summary: z.string().nullable(),
  output: z.json(),
  verified: z.boolean(),
  checks: z.array(CheckResult),
  pending: Request.nullable(),
  /** The latest requests that were settled, oldest first. */
  decided: z.array(Settled).optional(),
  /** Who has paused, taken over or cancelled the task. `state` shows whether that has taken effect yet. */
  stop: z.object({ kind: z.enum(["pause", "takeOver", "cancel"]), by: z.string().optional() }).optional(),
  turns: z.int(),
  sessions: z.int(),
  usage: Usage,
  files: z.array(z.string()),
  /** Only for a row that was entered. `note` says why the model was needed. */
  routine: z.object({ by: z.enum(["model", "routine"]), note: z.string().nullable() }).optional(),
  /** Only for a batch. */
  batch: Tally.optional(),
  /** Only for a row that has ended: its state in its batch's results. */
  row: z.object({ batch: z.string(), state: RowOutcome }).optional(),
});
export type Status = z.infer<typeof Status>;

export function initialStatus(id: string): Status {
  return {
    id,
    state: "running",
    reason: null,
    summary: null,
    output: null,
    verified: false,
    checks: [],
    pending: null,
    turns: 0,
    sessions: 1,
    usage: NO_USAGE,
    files: [],
  };
}

/** A request for a person to read: what it means first, and a held request's own text last. */
export function describeRequest({ text, card, always }: Request): string {
  return [
    card ? describeCard(card) : text,
    always && `If it saves nothing, you can always allow ${always.description}.`,
    card?.raw && `The request itself:\n${card.raw.replace(/^/gm, "  ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Whether a request is settled by an answer in words, as opposed to an approval. Any can be denied. */
export function wantsAnswer({ kind }: Request): boolean {
  return kind === "question" || kind === "stuck";
}
