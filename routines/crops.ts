import { z } from "zod";
import type { Region } from "../task/action.js";
import { didYouMean, InputError } from "../task/errors.js";
import { isImageUrl } from "../task/image.js";
import type { Routine } from "../task/routine.js";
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
const Named = z.object({ name: z.string(), image: z.string() });

/**
 * Replaces each `{region}` target with an `{image}`, in steps or a routine that no schema has checked yet. An
 * `InputError` from `crop` is rethrown with the region's coordinates. An `{image}` may name one of the `known` crops.
 */
export async function withCrops(
  value: unknown,
  crop: (region: Region) => Promise<string>,
  known = new Map<string, string>(),
): Promise<unknown> {
  if (typeof value !== "object" || value === null) return value;
  const entries: [string, unknown][] = [];
  // The entries are handled one at a time, so that the first mistake is the one that is reported.
  for (const [name, inner] of Object.entries(value)) {
    // A look-up may also read a value under the name "region". That value is not an array.
    const isRegion = name === "region" && Array.isArray(inner);
    if (isRegion) entries.push(["image", await imageOf(inner, crop)]);
    else if (name === "image" && typeof inner === "string" && !isImageUrl(inner))
      entries.push(["name", inner], ["image", knownImage(inner, known)]);
    else entries.push([name, await withCrops(inner, crop, known)]);
  }
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

/** The images that have a name, wherever they are in steps. */
export function namedCrops(value: unknown): [name: string, image: string][] {
  const named = Named.safeParse(value).data;
  if (named) return [[named.name, named.image]];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(namedCrops) : [];
}

/** The routine as the model writes it, with `{image: NAME}` in place of each named image's data. */
export function withImageNames(routine: Routine): Routine {
  const known = new Map(namedCrops(routine));
  const abbreviate = (_: string, value: unknown) => {
    const target = Named.loose().safeParse(value).data;
    if (!target || known.get(target.name) !== target.image) return value;
    const { name, ...rest } = target;
    return { ...rest, image: name };
  };
  return JSON.parse(JSON.stringify(routine, abbreviate));
}

function knownImage(name: string, known: Map<string, string>): string {
  const image = known.get(name);
  if (image) return image;
  throw new InputError(
    `There is no image ${JSON.stringify(brief(name))}. Record it first, by a step with {region, name} while it shows.${didYouMean(name, [...known.keys()])}`,
  );
}

async function imageOf(written: unknown, crop: (region: Region) => Promise<string>): Promise<string> {
  const region = WrittenRegion.safeParse(written).data;
  if (!region)
    throw new InputError(`A region is [x0, y0, x1, y1] in pixels, not ${brief(JSON.stringify(written))}.`);
  return crop(region).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`At [${region.join(", ")}]: ${error.message}`) : error;
  });
}
