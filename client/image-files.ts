import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { PlaceOf } from "../routines/review.js";
import { decodeCrop } from "../sandbox-image/crops/decode.js";
import { InputError, messageOf } from "../task/errors.js";
import { IMAGE_LIMITS, IMAGE_URL_PREFIX, nameOfImage } from "../task/image.js";

/** Puts each `{image: FILE}` of a routine inline, and names it after its file. `locate` gives that file's path. */
export function withImageFiles(value: unknown, locate: (image: string) => string, placeOf: PlaceOf): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((inner) => withImageFiles(inner, locate, placeOf));
  if (!("image" in value && typeof value.image === "string")) {
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, withImageFiles(inner, locate, placeOf)]),
    );
  }
  const written = value.image;
  const what = `the image ${nameOfImage(written)}`;
  try {
    const isFile = !written.startsWith("data:");
    const image = isFile ? readImage(locate(written), what) : written;
    decodeCrop(image, what);
    return { ...(isFile && { name: basename(written) }), ...value, image };
  } catch (error) {
    const why = error instanceof InputError ? error.message : `Could not read ${what}: ${messageOf(error)}`;
    throw new InputError(`${placeOf(written)}: ${why}`);
  }
}

function readImage(path: string, what: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > IMAGE_LIMITS.bytes)
    throw new InputError(
      `Could not use ${what}, which must be a PNG file of up to ${IMAGE_LIMITS.bytes / 1000} kB. Crop it to one control.`,
    );
  return IMAGE_URL_PREFIX + readFileSync(path).toString("base64");
}
