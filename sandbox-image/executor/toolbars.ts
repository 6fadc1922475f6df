import type { Region } from "../../task/action.js";
import type { Display } from "./display.js";
import { F24_CODE } from "./keymap.js";
import type { Motion } from "./motion.js";

/**
 * LibreOffice updates its toolbars and status bar on a timer, 300 or 600 ms after it has handled input, and is
 * idle until then. An earlier screenshot would show the sum of the previous selection.
 */
export const BARS_LAG_MS = 700;

/** In a maximised window, the menus, the toolbars and Calc's formula bar end at this row. */
const BARS_BOTTOM = 158;
/** Calc's Name Box, which shows the selection's address without waiting for the timer. */
const NAME_BOX = { top: 130, right: 170 };
const STATUS_BAR_ROWS = 20;
/** Moving Writer's cursor redraws less than this many pixels, and selecting a paragraph more. */
const CURSOR_MOVE_PIXELS = 15_000;
/** A toolbar that appears, as in a table, redraws more than this, and buttons that change their state less. */
const TOOLBAR_PIXELS = 20_000;

/**
 * Has Calc update its bars without waiting for its timer. settings/libreoffice/deskhand.xcd binds F24 to a command
 * that does only that. Calc ignores the command at times, as in a read-only file, so the same settings put the cell's
 * address into the status bar: once the cursor has moved, that bar changes exactly when the update has run.
 */
export class CalcBars {
  constructor(
    private readonly display: Display,
    private readonly motion: Motion,
  ) {}

  /** Asks for the update if the last input changed the selection and the bars still lag. Returns whether it asked. */
  async requestUpdate(): Promise<boolean> {
    const inNameBox = ([left, top, , bottom]: Region) =>
      left < NAME_BOX.right && top < BARS_BOTTOM && bottom > NAME_BOX.top;
    if (!this.motion.sinceInput().some(inNameBox) || this.statusBarChanged()) return false;
    if ((await this.display.state()).isHeld) return false;
    this.display.input("keyDown", F24_CODE);
    this.display.input("keyUp", F24_CODE);
    return true;
  }

  /** Whether the status bar has changed since the last input began. */
  statusBarChanged(): boolean {
    return this.motion.sinceInput().some(([, top]) => top >= this.display.size.height - STATUS_BAR_ROWS);
  }
}

/**
 * Whether the bars are worth waiting for after these actions, which changed these regions. They are not after
 * a single click that changed little, and nothing in the bars.
 */
export function mayChangeBars(actions: string[], changed: Region[]): boolean {
  if (actions.length === 0) return false;
  if (actions.length > 1 || actions[0] !== "left_click") return true;
  return areaOf(changed) > CURSOR_MOVE_PIXELS || changed.some(([, top]) => top < BARS_BOTTOM);
}

/** Whether an update of the bars was large enough to have added or removed one. The others then follow in several steps. */
export function movedBars(before: Region[], after: Region[]): boolean {
  return areaOf(after) - areaOf(before) > TOOLBAR_PIXELS;
}

function areaOf(regions: Region[]): number {
  return regions.reduce((sum, [left, top, right, bottom]) => sum + (right - left) * (bottom - top), 0);
}
