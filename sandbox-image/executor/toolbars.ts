import type { Region } from "../../task/action.js";

/**
 * LibreOffice updates its toolbars and status bar on a timer, 300 or 600 ms after it has handled input, and is
 * idle until then. An earlier screenshot would show the sum of the previous selection.
 */
export const BARS_LAG_MS = 700;

/** In a maximised Calc: the menus, the toolbars, and the formula bar to the right of the cell's name. */
const BARS = { left: 170, bottom: 158 };
/** Moving the cell cursor redraws less than this many pixels, and selecting a row or a column more. */
const CURSOR_MOVE_PIXELS = 15_000;
/** A toolbar that appears, as in a table, redraws more than this, and buttons that change their state less. */
const TOOLBAR_PIXELS = 20_000;

/**
 * Whether the bars are worth waiting for after these actions, which changed these regions. They are not after
 * a click that only moved the cursor between cells that read the same in the formula bar.
 */
export function mayChangeBars(actions: string[], changed: Region[]): boolean {
  if (actions.length === 0) return false;
  if (actions.length > 1 || actions[0] !== "left_click") return true;
  return (
    areaOf(changed) > CURSOR_MOVE_PIXELS ||
    changed.some(([, top, right]) => top < BARS.bottom && right > BARS.left)
  );
}

/** Whether an update of the bars was large enough to have added or removed one. The others then follow in several steps. */
export function movedBars(before: Region[], after: Region[]): boolean {
  return areaOf(after) - areaOf(before) > TOOLBAR_PIXELS;
}

function areaOf(regions: Region[]): number {
  return regions.reduce((sum, [left, top, right, bottom]) => sum + (right - left) * (bottom - top), 0);
}
