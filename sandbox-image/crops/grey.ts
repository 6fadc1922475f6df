import type { Size } from "../../task/action.js";
import type { Pixels } from "../../task/screen.js";

/** Rows of grey levels, one byte a pixel. */
export interface Grey extends Size {
  levels: Uint8Array;
}

/** The weights add up to 256, so a grey pixel keeps its level. */
export function levelOf(red: number, green: number, blue: number): number {
  return (77 * red + 150 * green + 29 * blue) >> 8;
}

export function greyOf({ width, height, pixels }: Pixels): Grey {
  const levels = new Uint8Array(width * height);
  for (let at = 0; at < levels.length; at++)
    levels[at] = levelOf(pixels[at * 3] ?? 0, pixels[at * 3 + 1] ?? 0, pixels[at * 3 + 2] ?? 0);
  return { width, height, levels };
}
