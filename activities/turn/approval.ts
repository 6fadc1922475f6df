import { toDisplay } from "../../conversation/coordinates.js";
import type { Action, Point, Region } from "../../task/action.js";
import { type SandboxContext, sessionOf } from "../context.js";
import { stillAsSeen } from "../screenshots.js";
import type { DecidedRequest } from "./turn.js";

export const SCREEN_CHANGED =
  "A person approved, but the screen has changed since they saw it, so the approval is void and nothing was done. Look at the screen, and ask again if you still need to.";

/** Whether the screen is still the one that a person approved, above all where `actions` are about to point. */
export async function approvalStands(
  { log, sandbox }: SandboxContext,
  { sight }: DecidedRequest,
  actions: Action[],
): Promise<boolean> {
  const { terms: config } = sessionOf(log).start;
  const { pointer } = await sandbox.focus();
  const targets = actions.flatMap((action) => targetsOf(toDisplay(action, config), pointer));
  return sight !== undefined && stillAsSeen({ log, sandbox }, sight, targets);
}

/** How far a mark reaches from the point that it is about, in pixels. */
const MARK_RADIUS = 12;

/** The part of the screen that an action aims at, for the person who is to approve it. */
export function markFor(native: Action, pointer: Point): Region | undefined {
  const targets = targetsOf(native, pointer);
  if (targets.length === 0) return undefined;
  const [xs, ys] = [targets.map(([x]) => x), targets.map(([, y]) => y)];
  const [low, high] = [
    (values: number[]) => Math.max(Math.min(...values) - MARK_RADIUS, 0),
    (values: number[]) => Math.max(...values) + MARK_RADIUS,
  ];
  return [low(xs), low(ys), high(xs), high(ys)];
}

function targetsOf(action: Action, pointer: Point): Point[] {
  if (action.action === "left_click_drag") return [action.start_coordinate, action.coordinate];
  if ("coordinate" in action && action.coordinate) return [action.coordinate];
  return /click|mouse|scroll/.test(action.action) ? [pointer] : [];
}
