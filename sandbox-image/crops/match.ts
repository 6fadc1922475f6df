import type { Point } from "../../task/action.js";
import type { Grey } from "./grey.js";

/** The video codecs of remote desktops move a pixel by up to 51 levels, and one changed digit moves some by 144. */
const TOLERANCE = 64;

/** The search ends at this many matches, since any more than one is a mistake. */
export const MAX_MATCHES = 10;

/** Whether a crop has so little contrast that it would match an empty area. */
export function isBlank(crop: Grey): boolean {
  const [darkest, lightest] = extremesOf(crop);
  return lightest.level - darkest.level <= TOLERANCE;
}

/** The top left corner of each place where every pixel of the crop is within the tolerance. */
export function findCrop(screen: Grey, crop: Grey): Point[] {
  const pixelAt = (index: number) => ({
    offset: Math.floor(index / crop.width) * screen.width + (index % crop.width),
    level: crop.levels[index] ?? 0,
  });
  // Most of a crop is background, which matches almost anywhere. Its extremes rule a place out at once.
  const pixels = [...extremesOf(crop).map(({ index }) => index), ...crop.levels.keys()].map(pixelAt);
  const matchesAt = (corner: number) => {
    for (const { offset, level } of pixels)
      if (Math.abs((screen.levels[corner + offset] ?? 0) - level) > TOLERANCE) return false;
    return true;
  };

  const found: Point[] = [];
  for (let y = 0; y + crop.height <= screen.height; y++) {
    for (let x = 0; x + crop.width <= screen.width; x++)
      if (matchesAt(y * screen.width + x) && found.push([x, y]) === MAX_MATCHES) return found;
  }
  return found;
}

export function describeMatches({ length }: Point[]): string {
  return length === MAX_MATCHES ? `${length} or more places` : `${length} places`;
}

function extremesOf({ levels }: Grey) {
  let [darkest, lightest] = [
    { index: 0, level: 255 },
    { index: 0, level: 0 },
  ];
  for (const [index, level] of levels.entries()) {
    if (level < darkest.level) darkest = { index, level };
    if (level > lightest.level) lightest = { index, level };
  }
  return [darkest, lightest] as const;
}
