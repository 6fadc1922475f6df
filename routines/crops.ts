import { z } from "zod";
import type { Region } from "../task/action.js";
import { InputError } from "../task/errors.js";
import { brief } from "../task/text.js";

/** In a routine that was read as YAML, every number is still text. */
const pixel = z
  .union([
    z.number(),
    z
      .string()
      .regex(/^\d+(\.\d+)?$/)
      .transform(Number),
  ])
  .pipe(z.number().min(0))
  .transform(Math.round);
const WrittenRegion = z.tuple([pixel, pixel, pixel, pixel]);

/**
 * Replaces each `{region}` target by an `{image}`, in steps or a routine that no schema has checked yet. An
 * `InputError` from `crop` is thrown on with the region that it is about.
 */
export async function withCrops(value: unknown, crop: (region: Region) => Promise<string>): Promise<unknown> {
  if (typeof value !== "object" || value === null) return value;
  const entries: [string, unknown][] = [];
  // One at a time, so that the mistake that is reported is the first.
  for (const [name, inner] of Object.entries(value)) {
    // A look-up may also read a value under the name "region", which is no list.
    const isRegion = name === "region" && Array.isArray(inner);
    entries.push(isRegion ? ["image", await imageOf(inner, crop)] : [name, await withCrops(inner, crop)]);
  }
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

async function imageOf(written: unknown, crop: (region: Region) => Promise<string>): Promise<string> {
  const region = WrittenRegion.safeParse(written).data;
  if (!region)
    throw new InputError(`A region is [x0, y0, x1, y1] in pixels, not ${brief(JSON.stringify(written))}.`);
  return crop(region).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`At [${region.join(", ")}]: ${error.message}`) : error;
  });
}
