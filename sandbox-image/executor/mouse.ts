import { setTimeout as sleep } from "node:timers/promises";
import type { Point } from "../../task/action.js";
import type { Display } from "./display.js";
import type { IdleDetector } from "./idle-detector.js";
import type { Windows } from "./windows.js";

export const BUTTONS = { left: 1, middle: 2, right: 3 };
export const WHEEL = { up: 4, down: 5, left: 6, right: 7 };
/** Chromium passes this button to no page. */
const IDLE_BUTTON = 10;

/** Apps begin a drag on one motion and look for its target on later ones, so a jump would drop nothing. */
const DRAG_STEPS = 8;
/** Presses this close count as a double click. GTK's time is set in settings.ini; Chromium's is fixed. */
const DOUBLE_CLICK = { pixels: 8, gtkMs: 110, chromiumMs: 600 };

export class Mouse {
  private isDown = false;
  private lastPress = { point: [0, 0] satisfies Point, at: Number.NEGATIVE_INFINITY };

  constructor(
    private readonly display: Display,
    private readonly windows: Windows,
    private readonly idle: IdleDetector,
  ) {}

  /** Jumps, or with the button down, drags. */
  async move(to: Point, signal: AbortSignal): Promise<void> {
    if (!this.isDown) return this.display.input("motion", 0, to);
    const { pointer: from } = await this.display.state();
    const along = (axis: 0 | 1, share: number) => Math.round(from[axis] + (to[axis] - from[axis]) * share);
    for (let step = 1; step < DRAG_STEPS; step++) {
      this.display.input("motion", 0, [along(0, step / DRAG_STEPS), along(1, step / DRAG_STEPS)]);
      await this.idle.wait("step", signal);
    }
    // A page's target hears of the first motion in it as an entry, and can accept a drop only on a later one.
    const beside: Point = [to[0] + Math.sign(from[0] - to[0]), to[1] + Math.sign(from[1] - to[1])];
    for (const point of [to, beside, to]) {
      this.display.input("motion", 0, point);
      this.idle.noteInput();
      await this.idle.wait("action", signal);
    }
  }

  async click(button: number, times: number): Promise<void> {
    if (button === BUTTONS.left) this.release();
    await this.keepApart();
    this.tap(button, times);
  }

  scroll(wheel: number, notches: number): void {
    this.tap(wheel, notches);
  }

  async press(): Promise<void> {
    if (this.isDown) return;
    await this.keepApart();
    this.display.input("buttonDown", BUTTONS.left);
    this.isDown = true;
  }

  release(): void {
    if (this.isDown) this.display.input("buttonUp", BUTTONS.left);
    this.isDown = false;
  }

  async drag(from: Point, to: Point, signal: AbortSignal): Promise<void> {
    this.release();
    await this.move(from, signal);
    await this.press();
    await this.idle.wait("step", signal);
    await this.move(to, signal);
    this.release();
  }

  private tap(button: number, times: number): void {
    for (let count = 0; count < times; count++) {
      this.display.input("buttonDown", button);
      this.display.input("buttonUp", button);
    }
  }

  /**
   * Two clicks on one spot must not become a double click just because we are quick: their effect would then
   * depend on the machine's speed.
   */
  private async keepApart(): Promise<void> {
    const { pointer } = await this.display.state();
    const { point, at } = this.lastPress;
    const passed = performance.now() - at;
    const isNear = Math.hypot(pointer[0] - point[0], pointer[1] - point[1]) <= DOUBLE_CLICK.pixels;
    if (isNear && passed < DOUBLE_CLICK.chromiumMs) {
      // Another button in between makes Chromium count anew, which saves waiting half a second.
      if ((await this.windows.front()).kind === "browser") this.tap(IDLE_BUTTON, 1);
      else await sleep(Math.max(0, DOUBLE_CLICK.gtkMs - passed));
    }
    this.lastPress = { point: pointer, at: performance.now() };
  }
}
