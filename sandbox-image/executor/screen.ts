import type { Segment } from "x11";
import type { Region } from "../../task/action.js";
import type { Pixels } from "../../task/screen.js";
import { BAND_ROWS, type Stamps } from "../frames.js";
import { oneAtATime } from "../waiting.js";
import { type Display, reply } from "./display.js";
import { type Changes, Motion, TILE, union } from "./motion.js";

/** While nobody waits for the screen, it is read this soon after a change: enough to recognise a spinner. */
const UNWATCHED_MS = 100;

/** Stamps are random, since a later desktop under the same name would repeat a counter's values. */
const newStamp = () => Math.random();

/**
 * A copy of the display that is always ready to send. The X server says what was drawn on, and only that
 * part is read, compared and converted, so a still screen costs nothing.
 */
export class Screen {
  readonly motion = new Motion();
  /** The pixels are updated in place. */
  readonly frame: Pixels & { stamps: Stamps };
  private readonly known: Uint32Array;
  private readonly inTurn = oneAtATime();
  private damage: { region: Region; at: number } | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly display: Display,
    private readonly segment: Segment,
    private readonly format: number,
  ) {
    const { width, height } = display.size;
    const stamps = Array.from({ length: Math.ceil(height / BAND_ROWS) }, newStamp);
    this.frame = { width, height, pixels: new Uint8Array(width * height * 3), stamps };
    this.known = new Uint32Array(width * height);
    this.damaged([0, 0, width, height]);
    display.client.on("event", (event) => {
      if (event.name !== "DamageNotify") return;
      const { x, y, w, h } = event.area;
      this.damaged([Math.max(x, 0), Math.max(y, 0), Math.min(x + w, width), Math.min(y + h, height)]);
    });
  }

  static async watch(display: Display): Promise<Screen> {
    const [shm, damage] = await Promise.all([display.extension("shm"), display.extension("damage")]);
    const { width, height } = display.size;
    const segment = await reply<Segment>((done) => shm.createSegment(width * height * 4, done));
    damage.Create(display.client.AllocID(), display.root, damage.ReportLevel.RawRectangles);
    return new Screen(display, segment, shm.ImageFormat.ZPixmap);
  }

  /** Brings `frame` and `motion` up to all that has been drawn so far. */
  refresh(): Promise<void> {
    return this.inTurn(async () => {
      await this.display.sync();
      if (!this.damage) return;
      const { region, at } = this.damage;
      this.damage = undefined;
      clearTimeout(this.timer);
      const [left, top, right, bottom] = region;
      const { root } = this.display;
      await reply((done) =>
        this.segment.getImage(root, left, top, right - left, bottom - top, ~0, this.format, 0, done),
      );
      // What was drawn while we asked is in the image too.
      this.motion.record(this.copyChanges(region), this.damagedAt() ?? at);
    });
  }

  private damagedAt(): number | undefined {
    return this.damage?.at;
  }

  private damaged(region: Region): void {
    if (region[0] >= region[2] || region[1] >= region[3]) return;
    if (!this.damage) this.timer = setTimeout(() => void this.refresh(), UNWATCHED_MS);
    this.damage = { region: union(region, this.damage?.region ?? region), at: performance.now() };
  }

  /** Takes the segment's BGRX pixels into the frame. Apps often redraw what was there, which is no change. */
  private copyChanges([left, top, right, bottom]: Region): Changes {
    const { known } = this;
    const { width, pixels, stamps } = this.frame;
    const { buffer, byteOffset } = this.segment.buffer;
    const image = new Uint32Array(buffer, byteOffset, known.length);
    const changes: Changes = new Map();
    let source = 0;
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; ) {
        const column = Math.floor(x / TILE);
        let first = -1;
        let last = -1;
        for (const end = Math.min(right, (column + 1) * TILE); x < end; x++) {
          const colour = (image[source++] ?? 0) & 0xff_ffff;
          const index = y * width + x;
          if (known[index] === colour) continue;
          known[index] = colour;
          pixels[index * 3] = colour >> 16;
          pixels[index * 3 + 1] = colour >> 8;
          pixels[index * 3 + 2] = colour;
          if (first < 0) first = x;
          last = x;
        }
        if (first < 0) continue;
        stamps[Math.floor(y / BAND_ROWS)] = newStamp();
        const tile = Math.floor(y / TILE) * width + column;
        const row: Region = [first, y, last + 1, y + 1];
        changes.set(tile, union(row, changes.get(tile) ?? row));
      }
    }
    return changes;
  }
}
