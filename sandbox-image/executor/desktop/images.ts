import { setTimeout as sleep } from "node:timers/promises";
import type { Point } from "../../../task/action.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { decodeCrop } from "../../crops/decode.js";
import { type Grey, greyOf } from "../../crops/grey.js";
import { describeMatches, findCrop } from "../../crops/match.js";
import type { IdleDetector } from "../idle-detector.js";
import type { Remotes } from "../remote/remotes.js";
import type { Screen } from "../screen.js";
import { StepBlocked } from "../steps/obstacle.js";

/** An app that is at rest may still be waiting for a timer. A remote one looks at rest even while it works. */
const LATE_MS = { local: 3000, remote: 15_000 };

/** The longest pause in typing that a search field is taken to wait for. The browser's pages get as long. */
const TIMER_MS = 1000;

/** The screens before and just after a field was filled, which the app may yet replace with its answer. */
interface Typed {
  screens: Grey[];
  at: number;
  isSearch: boolean;
}

/** How far beyond its image a target with a `side` lies: past a field's border, and within a low field. */
const BESIDE_PX = 12;

/** Finds image targets on the screen, once that has settled. */
export class Images {
  private typed: Typed | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly idle: IdleDetector,
    private readonly remotes: Remotes,
  ) {}

  /** Runs `fill`, which fills a field. What the screen showed until then may be the result of an earlier search. */
  async whileFilling(isSearch: boolean, fill: () => Promise<void>): Promise<void> {
    const before = greyOf(this.screen.frame);
    await fill();
    // A search field that is emptied on the way may show all records for a moment.
    this.typed = { screens: [before, greyOf(this.screen.frame)], at: performance.now(), isSearch };
  }

  /** Waits until a search has had time to answer, before keys that would act on its results. */
  async untilSearched(signal: AbortSignal): Promise<void> {
    const { typed } = this;
    if (typed?.isSearch)
      await sleep(Math.max(0, typed.at + TIMER_MS - performance.now()), undefined, { signal });
  }

  /** The point to click for a target. */
  async one(target: Target, signal: AbortSignal): Promise<Point> {
    const [point] = await this.find([target], "to_act", signal);
    if (!point) throw new StepBlocked("missing", `The screen does not show ${describeTarget(target)}.`);
    return point;
  }

  /**
   * The point of each target that is there. Except for a `glance`, this waits for the app to show one of them. A
   * target that was already there during the last fill counts only once the app has had time to answer that fill.
   */
  async find(
    targets: Target[],
    purpose: "glance" | "to_act" | "to_judge",
    signal: AbortSignal,
  ): Promise<(Point | undefined)[]> {
    if (targets.length === 0) return [];
    const { idle, remotes } = this;
    const typed = purpose === "to_judge" || this.typed?.isSearch ? this.typed : undefined;
    let deadline: number | undefined;
    for (;;) {
      const mayBeStale = typed !== undefined && performance.now() < typed.at + TIMER_MS;
      await idle.wait("settled", signal);
      remotes.requireLive();
      deadline ??= performance.now() + LATE_MS[remotes.inFront ? "remote" : "local"];
      const screen = greyOf(this.screen.frame);
      const points = targets.map((target) => this.pointOf(target, screen));
      if (purpose === "glance" || performance.now() > deadline) return points;
      const found = targets.filter((_, index) => points[index]);
      if (
        found.length > 0 &&
        !(mayBeStale && found.some((target) => typed.screens.some((old) => isIn(old, target))))
      ) {
        if (typed) this.typed = undefined;
        return points;
      }
      // The next look then comes after a new stretch of quiet, and not at once.
      idle.noteInput();
    }
  }

  private pointOf(target: Target, screen: Grey): Point | undefined {
    const what = describeTarget({ ...target, side: undefined });
    const crop = decodeCrop(target.image ?? "", what);
    const corners = findCrop(screen, crop);
    if (corners.length > 1)
      throw new StepBlocked(
        "ambiguous",
        `The screen shows ${what} in ${describeMatches(corners)}. Take a crop with something that only one of them has.`,
      );
    if (!corners[0]) return undefined;

    const [[left, top], { width, height }] = [corners[0], crop];
    const [x, y] = [left + (width >> 1), top + (height >> 1)];
    const points: Record<NonNullable<Target["side"]>, Point> = {
      left: [Math.max(0, left - BESIDE_PX), y],
      right: [left + width + BESIDE_PX, y],
      above: [x, Math.max(0, top - BESIDE_PX)],
      below: [x, top + height + BESIDE_PX],
    };
    return target.side ? points[target.side] : [x, y];
  }
}

function isIn(screen: Grey, { image = "" }: Target): boolean {
  return findCrop(screen, decodeCrop(image, "the image")).length > 0;
}
