import type { z } from "zod";
import { InputError } from "../task/errors.js";
import { mistakeIn } from "../task/mistakes.js";
import type { Desk } from "./step.js";

/** Reads steps or a routine that the model has written. Throws an `InputError` that tells it what to mend. */
export async function readWritten<T>(
  desk: Desk,
  schema: z.ZodType<T>,
  noun: string,
  written: unknown,
): Promise<T> {
  const parsed = schema.safeParse(written, { reportInput: true });
  if (!parsed.success) throw new InputError(mistakeIn(schema, noun, parsed.error.issues).message);
  return parsed.data;
}
