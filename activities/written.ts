import type { z } from "zod";
import { scaleRegion } from "../conversation/coordinates.js";
import { namedCrops, withCrops } from "../routines/crops.js";
import type { Region } from "../task/action.js";
import { InputError } from "../task/errors.js";
import { mistakeIn } from "../task/mistakes.js";
import type { Routine } from "../task/routine.js";
import { type SandboxContext, sessionOf } from "./context.js";
import { cropOf } from "./crop.js";

/** Reads steps or a routine that the model has written, and crops their regions from the screen. Throws an `InputError` that tells it what to mend. */
export async function readWritten<T>(
  { log, sandbox }: SandboxContext,
  schema: z.ZodType<T>,
  noun: string,
  written: unknown,
  /** A routine whose named images may be used again. */
  earlier?: Routine,
): Promise<T> {
  const { view, display } = sessionOf(log).start.terms;
  const crop = async (region: Region) =>
    cropOf(await sandbox.look("settled"), scaleRegion(region, view, display));
  const recorded = log.entries.flatMap(({ event }) =>
    event.kind === "steps" ? Object.entries(event.crops ?? {}) : [],
  );
  const known = new Map([...namedCrops(earlier), ...recorded]);
  const parsed = schema.safeParse(await withCrops(written, crop, known), { reportInput: true });
  if (!parsed.success) throw new InputError(mistakeIn(schema, noun, parsed.error.issues).message);
  return parsed.data;
}
