import type { Point, Region } from "../task/action.js";
import type { Pixels } from "../task/screen.js";

/** Less than this in every channel is anti-aliasing or a fade's last step. */
const VISIBLE = 24;
/** A caret, two pixels wide and one line high. */
const CARET_PIXELS = 48;
/** Room for a clock or a spinner, and not for a dialog or another page. */
const WHOLE_SCREEN_SHARE = 0.003;
/** A button with its label and its neighbours' edges. */
const AROUND_TARGET = { x: 80, y: 30 };

/** How many pixels of a region differ visibly between two images of one size. */
export function changedPixels(a: Pixels, b: Pixels, [left, top, right, bottom]: Region): number {
  const differs = (at: number) => Math.abs((a.pixels[at] ?? 0) - (b.pixels[at] ?? 0)) > VISIBLE;
  let changed = 0;
  for (let y = Math.max(top, 0); y < Math.min(bottom, a.height); y++) {
    for (let x = Math.max(left, 0); x < Math.min(right, a.width); x++) {
      const at = (y * a.width + x) * 3;
      if (differs(at) || differs(at + 1) || differs(at + 2)) changed++;
    }
  }
  return changed;
}

/** Whether a screen is still the one that was seen: nearly so as a whole, and but for a caret around each target. */
export function sameScreen(seen: Pixels, now: Pixels, targets: Point[]): boolean {
  const { width, height } = seen;
  const around = ([x, y]: Point): Region => [
    x - AROUND_TARGET.x,
    y - AROUND_TARGET.y,
    x + AROUND_TARGET.x,
    y + AROUND_TARGET.y,
  ];
  return (
    now.width === width &&
    now.height === height &&
    targets.every((target) => changedPixels(seen, now, around(target)) <= CARET_PIXELS) &&
    changedPixels(seen, now, [0, 0, width, height]) <= width * height * WHOLE_SCREEN_SHARE
  );
}
