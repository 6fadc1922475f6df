import { z } from "zod";
import type { Decision } from "./log.js";

const by = z.string().max(200).optional();
const request = z.string().max(200);
const text = z.string().trim().min(1).max(20_000);
const verdict = z.object({ request, by, note: z.string().max(20_000).optional() });

/** Each signal takes one JSON object, so that it can be sent from Temporal's Web UI and CLI. */
export const SIGNALS = {
  /** `always`: requests of its kind pass from now on, for this task's name and app. */
  approve: verdict.extend({ always: z.boolean().optional() }),
  deny: verdict,
  answer: z.object({ request, text, by }),
  tell: z.object({ text, by }),
  /** `takeOver`: a person gets the mouse and keyboard until the task is resumed. */
  pause: z.object({ by, takeOver: z.boolean().optional() }),
  /** `tookOver`: a person used the desktop during the pause. */
  resume: z.object({ by, tookOver: z.boolean().optional() }),
};
type SignalName = keyof typeof SIGNALS;
export type Signal<Name extends SignalName> = z.input<(typeof SIGNALS)[Name]>;

/** The signal by which a worker tells a task of an `OwnWrite`. */
export const OWN_WRITE_SIGNAL = "ownWrite";

/**
 * A held request that a person sends during a takeover. Its query and body are left out, since they may hold a
 * password.
 */
export const OwnWrite = z.object({ method: z.string().max(100), url: z.string().max(5000) });
export type OwnWrite = z.infer<typeof OwnWrite>;

/**
 * The Update by which a client gives an `Order` and learns what came of it. It is also a signal, which Temporal keeps
 * while no worker runs, and by which a batch passes an order on to a row.
 */
export const ORDER = "order";

const sender = {
  /** Deduplicates an order that arrives both as an Update and as a signal. */
  id: z.string().max(100).optional(),
  /** The console has verified `by` through the person's own link. A plain signal cannot set this. */
  signedIn: z.boolean().optional(),
};

/** What a person asks of a task. `cancel` only says who has asked Temporal to cancel it. */
export const Order = z.discriminatedUnion("name", [
  SIGNALS.approve.extend({ name: z.literal("approve"), ...sender }),
  SIGNALS.deny.extend({ name: z.literal("deny"), ...sender }),
  SIGNALS.answer.extend({ name: z.literal("answer"), ...sender }),
  SIGNALS.tell.extend({ name: z.literal("tell"), ...sender }),
  SIGNALS.pause.extend({ name: z.literal("pause"), ...sender }),
  SIGNALS.resume.extend({ name: z.literal("resume"), ...sender }),
  z.object({ name: z.literal("cancel"), by, ...sender }),
]);
export type Order = z.infer<typeof Order>;

/** Who gives an order. */
export type Sender = Pick<Order, "by" | "signedIn">;

/** The signals, in the order in which a workflow handles those that arrived before its log began. */
export const SIGNAL_NAMES = ["approve", "deny", "answer", "pause", "resume", "tell"] satisfies SignalName[];

/** The order that a signal gives, or what is wrong with it. */
export function orderIn(name: SignalName | typeof ORDER, input: unknown): Order | string {
  const { data, error } = (name === ORDER ? Order : SIGNALS[name]).safeParse(input ?? {});
  if (error) return error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; ");
  return Order.parse({ name, ...data });
}

export function decisionIn(order: Extract<Order, { request: string }>): Decision {
  const { request, name: verdict, by, signedIn, id } = order;
  const text = order.name === "answer" ? order.text : order.note;
  return {
    request,
    verdict,
    text,
    by,
    signedIn,
    always: order.name === "approve" ? order.always : undefined,
    order: id,
  };
}

/** What came of an order that was not refused. */
export interface Receipt {
  /**
   * `none`: the task was already in that state. `queued`: no worker answers, so the next one to start carries the order
   * out.
   */
  effect: "done" | "none" | "queued";
}
