import type { Point, Region } from "../task/action.js";
import type { Pixels } from "../task/screen.js";

/** Less than this in every channel is anti-aliasing or a fade's last step. */
const VISIBLE = 24;
/** A caret is at most this wide, and no character is as narrow and as high. */
const CARET = { width: 2, height: 40 };
/** The screen is compared in tiles, so that what moves by itself can be left out. */
const TILE = { width: 32, height: 16 };
/** The largest distance, in tiles, between a clock's minutes and its seconds. */
const AROUND_MOTION = { x: 2, y: 1 };
/** A button with its label and its neighbours' edges. */
const AROUND_TARGET = { x: 80, y: 30 };

/** The pixels of a region that differ visibly between two images of one size. */
function* differences(a: Pixels, b: Pixels, [left, top, right, bottom]: Region): Generator<Point> {
  const differs = (at: number) => Math.abs((a.pixels[at] ?? 0) - (b.pixels[at] ?? 0)) > VISIBLE;
  for (let y = Math.max(top, 0); y < Math.min(bottom, a.height); y++) {
    for (let x = Math.max(left, 0); x < Math.min(right, a.width); x++) {
      const at = (y * a.width + x) * 3;
      if (differs(at) || differs(at + 1) || differs(at + 2)) yield [x, y];
    }
  }
}

export function changedPixels(a: Pixels, b: Pixels, region: Region): number {
  const points = differences(a, b, region);
  let changed = 0;
  while (!points.next().done) changed++;
  return changed;
}

/**
 * Whether a screen is still the one that was seen, but for a caret. What still moves between `now` and a `later`
 * frame, as a clock or a spinner does, may differ too, unless it is near a point that an action aims at.
 */
export function sameScreen(seen: Pixels, now: Pixels, targets: Point[], later = now): boolean {
  const { width, height } = seen;
  if ([now, later].some((frame) => frame.width !== width || frame.height !== height)) return false;
  const whole: Region = [0, 0, width, height];
  const moving = movingTiles(now, later, whole);
  const isAimedAt = ([x, y]: Point) =>
    targets.some(
      ([toX, toY]) => Math.abs(x - toX) <= AROUND_TARGET.x && Math.abs(y - toY) <= AROUND_TARGET.y,
    );
  const changes = new Box();
  for (const point of differences(seen, now, whole)) {
    if (moving.has(tileOf(point).join()) && !isAimedAt(point)) continue;
    if (!changes.add(point).isCaret) return false;
  }
  return true;
}

function tileOf([x, y]: Point): Point {
  return [Math.floor(x / TILE.width), Math.floor(y / TILE.height)];
}

/** A caret is ignored, since it blinks inside the very field that must not change. */
function movingTiles(now: Pixels, later: Pixels, region: Region): Set<string> {
  const tiles = new Map<string, { at: Point; box: Box }>();
  for (const point of now === later ? [] : differences(now, later, region)) {
    const at = tileOf(point);
    const box = tiles.get(at.join())?.box ?? new Box();
    tiles.set(at.join(), { at, box: box.add(point) });
  }
  const span = (middle: number, reach: number) =>
    Array.from({ length: 2 * reach + 1 }, (_, at) => middle + at - reach);
  return new Set(
    [...tiles.values()]
      .filter(({ box }) => !box.isCaret)
      .flatMap(({ at: [x, y] }) =>
        span(x, AROUND_MOTION.x).flatMap((column) =>
          span(y, AROUND_MOTION.y).map((row) => `${column},${row}`),
        ),
      ),
  );
}

/** The smallest box around some points. */
class Box {
  private edges: Region | undefined;

  get isCaret(): boolean {
    const [left, top, right, bottom] = this.edges ?? [0, 0, 0, 0];
    return right - left < CARET.width && bottom - top < CARET.height;
  }

  add([x, y]: Point): this {
    const [left, top, right, bottom] = this.edges ?? [x, y, x, y];
    this.edges = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
    return this;
  }
}
