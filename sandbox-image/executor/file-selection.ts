import type { Pace } from "./pace.js";
import type { Screen } from "./screen.js";

/** Presses a chord, and waits for nothing. */
export type Tap = (chord: string[]) => Promise<void>;

/** A menu's items are 26 pixels high. So a menu, or a step over an item, spans more than this, and a plain step less. */
const TWO_ITEMS_PX = 65;

/**
 * Finds out what is selected in a GTK file dialog, which shows that only in the list's menu. For a file, "Add to
 * Bookmarks" is disabled, so that Down skips it. For a folder, Down goes to the very next item.
 */
export class FileSelection {
  constructor(
    private readonly screen: Screen,
    private readonly pace: Pace,
  ) {}

  /** Whether the list has the keyboard, with a file selected. */
  async isFile(tap: Tap, signal: AbortSignal): Promise<boolean> {
    const changesMuch = async (key: string) => {
      const before = Buffer.from(this.screen.frame.pixels);
      await tap([key]);
      await this.pace.wait("effect", signal);
      return this.heightChangedFrom(before) > TWO_ITEMS_PX;
    };
    await this.pace.wait("effect", signal);
    // Without a menu, Escape would cancel the dialog.
    if (!(await changesMuch("Menu"))) return false;
    const skipsAnItem = await changesMuch("Down");
    await changesMuch("Escape");
    return skipsAnItem;
  }

  private heightChangedFrom(before: Buffer): number {
    const { pixels, height } = this.screen.frame;
    const bytes = pixels.length / height;
    const hasChanged = Array.from(
      { length: height },
      (_, row) =>
        !before
          .subarray(row * bytes, (row + 1) * bytes)
          .equals(pixels.subarray(row * bytes, (row + 1) * bytes)),
    );
    return hasChanged.lastIndexOf(true) - hasChanged.indexOf(true);
  }
}
