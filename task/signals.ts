import { z } from "zod";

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
export type SignalName = keyof typeof SIGNALS;
export type Signal<Name extends SignalName> = z.input<(typeof SIGNALS)[Name]>;

/** The signal by which a worker tells a task of an `OwnWrite`. */
export const OWN_WRITE_SIGNAL = "ownWrite";

/** A held request that a person sends in a takeover, without its query and its body, where a password may be. */
export const OwnWrite = z.object({ method: z.string().max(100), url: z.string().max(5000) });
export type OwnWrite = z.infer<typeof OwnWrite>;
