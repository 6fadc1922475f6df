import type { Region } from "../../task/action.js";

/** Changes are tracked in squares of this many pixels. */
export const TILE = 32;

/** The changed pixels of each tile that has any, by the tile's number. */
export type Changes = Map<number, Region>;

const CARET = { width: 3, height: 40 };
/** A spinner that an action set off is probably a loading sign. Only after this long is it taken as endless. */
const ENDLESS_MS = 2000;
/** A spinner comes round to each of its tiles about once a second. */
const REVOLUTION_MS = 1200;
/** An animation that draws nothing for this long is over. */
const OVER_MS = 300;
/** Before input we are stricter, since the input may put a loading sign in the same place. */
const FRAME_MS = 90;
/** Endless motion in more tiles than a few spinners or a progress bar cover is content, such as a video. */
const SPINNER_TILES = 64;

/** Tells the changes that are worth waiting for from a caret and from animations that never end. */
export class Motion {
  /** When the screen last changed, other than by a caret or an endless animation. */
  changedAt = 0;
  private inputAt = 0;
  private animatedAt = 0;
  private readonly runs = new Map<number, { began: number; last: number }>();
  private readonly changed: Changes = new Map();
  private readonly endless = new Set<number>();

  /** Changes during input never count as an endless animation, however long the input lasts. */
  inputBegan(at: number): void {
    this.forgetAnimation(at - FRAME_MS);
    this.inputAt = Number.POSITIVE_INFINITY;
    this.changed.clear();
  }

  inputEnded(at: number): void {
    this.inputAt = at;
  }

  /** What has changed since the last input began. */
  sinceInput(): Region[] {
    return [...this.changed.values()];
  }

  record(changes: Changes, at: number): void {
    this.forgetAnimation(at - OVER_MS);
    const meaningful: Region[] = [];
    for (const [tile, region] of changes) {
      this.changed.set(tile, union(region, this.changed.get(tile) ?? region));
      const run = this.runs.get(tile);
      const began = run && at - run.last < REVOLUTION_MS ? run.began : at;
      this.runs.set(tile, { began, last: at });
      if (began === at) this.endless.delete(tile);
      else if (at - Math.max(began, this.inputAt) >= ENDLESS_MS) this.endless.add(tile);
      if (this.endless.has(tile)) this.animatedAt = at;
      else meaningful.push(region);
    }
    if (meaningful.length === 0) return;
    const [left, top, right, bottom] = meaningful.reduce(union);
    if (right - left > CARET.width || bottom - top > CARET.height) this.changedAt = at;
  }

  animation(now: number): "none" | "spinner" | "video" {
    if (this.endless.size === 0 || now - this.animatedAt > OVER_MS) return "none";
    const moving = [...this.endless].filter((tile) => now - (this.runs.get(tile)?.last ?? 0) < REVOLUTION_MS);
    return moving.length > SPINNER_TILES ? "video" : "spinner";
  }

  private forgetAnimation(unlessSeenAfter: number): void {
    if (this.endless.size === 0 || this.animatedAt > unlessSeenAfter) return;
    this.endless.clear();
    this.runs.clear();
  }
}

export function union(a: Region, b: Region): Region {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}
