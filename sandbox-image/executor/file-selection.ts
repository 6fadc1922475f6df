import type { IdleDetector } from "./idle-detector.js";
import type { Screen } from "./screen.js";

/** Presses a chord, and waits for nothing. */
export type Tap = (chord: string[]) => Promise<void>;

/** The height of an item in the list's menu. */
const ITEM_PX = 26;

/**
 * Finds out what is selected in a GTK file dialog, which shows that only in the list's menu. For a file, "Add to
 * Bookmarks" is disabled, so that Down skips it. For a folder, Down goes to the very next item.
 */
export class FileSelection {
  constructor(
    private readonly screen: Screen,
    private readonly idle: IdleDetector,
  ) {}

  /** Undefined where nothing is selected, or the list does not have the keyboard. */
  async kind(tap: Tap, signal: AbortSignal): Promise<"file" | "folder" | undefined> {
    const itemsChangedBy = async (key: string) => {
      const before = Buffer.from(this.screen.frame.pixels);
      await tap([key]);
      await this.idle.wait("effect", signal);
      return Math.round(this.heightChangedFrom(before) / ITEM_PX);
    };
    await this.idle.wait("effect", signal);
    // Without a menu, Escape would cancel the dialog.
    if ((await itemsChangedBy("Menu")) <= 2) return undefined;
    const items = await itemsChangedBy("Down");
    await itemsChangedBy("Escape");
    if (items < 2) return undefined;
    return items === 2 ? "folder" : "file";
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
