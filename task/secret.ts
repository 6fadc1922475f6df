import { z } from "zod";

/** A secret's value, with the places where it may be typed. It exists only in the memory of a worker and a guard. */
export const Secret = z.object({
  name: z.string(),
  value: z.string().min(1),
  /** Patterns as in `allow`. */
  hosts: z.array(z.string()),
  app: z.string().optional(),
  /** The value is a TOTP seed, and the current code is what gets typed. */
  totp: z.boolean(),
});
export type Secret = z.infer<typeof Secret>;
