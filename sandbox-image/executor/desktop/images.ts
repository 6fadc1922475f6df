import type { Point } from "../../../task/action.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { decodeCrop } from "../../crops/decode.js";
import { greyOf } from "../../crops/grey.js";
import { describeMatches, findCrop } from "../../crops/match.js";
import type { Pace } from "../pace.js";
import type { Screen } from "../screen.js";
import { Obstructed } from "../steps/obstacle.js";

/** An app that is at rest may still be waiting for a timer. */
const LATE_MS = 3000;

/** How far beyond its image a target with a `side` lies: past a field's border, and within a low field. */
const BESIDE_PX = 12;

/** Finds image targets on the screen, once that has settled. */
export class Images {
  constructor(
    private readonly screen: Screen,
    private readonly pace: Pace,
  ) {}

  /** The point to click for a target. */
  async one(target: Target, signal: AbortSignal): Promise<Point> {
    const [point] = await this.find([target], true, signal);
    if (!point) throw new Obstructed("missing", `The screen does not show ${describeTarget(target)}.`);
    return point;
  }

  /** The point of each target that is there. With `patiently`, the app gets time to show one of them. */
  async find(targets: Target[], patiently: boolean, signal: AbortSignal): Promise<(Point | undefined)[]> {
    if (targets.length === 0) return [];
    let deadline: number | undefined;
    for (;;) {
      await this.pace.wait("settled", signal);
      deadline ??= performance.now() + LATE_MS;
      const points = targets.map((target) => this.pointOf(target));
      if (!patiently || points.some(Boolean) || performance.now() > deadline) return points;
      // The next look then comes after a new stretch of quiet, and not at once.
      this.pace.touch();
    }
  }

  private pointOf(target: Target): Point | undefined {
    const what = describeTarget({ ...target, side: undefined });
    const crop = decodeCrop(target.image ?? "", what);
    const corners = findCrop(greyOf(this.screen.frame), crop);
    if (corners.length > 1)
      throw new Obstructed(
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
