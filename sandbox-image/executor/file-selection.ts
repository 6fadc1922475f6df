import { stat } from "node:fs/promises";
import type { Clipboard } from "./clipboard.js";
import type { Pace } from "./pace.js";
import type { Screen } from "./screen.js";

/** Presses a chord, and waits for nothing. */
export type Tap = (chord: string[]) => Promise<void>;

/** A file's menu changes more rows of pixels than this, and a focus ring fewer. */
const MENU_ROWS = 150;

/** Finds out what is selected in a GTK file dialog, which tells that only through "Copy Location" in a file's menu. */
export class FileSelection {
  constructor(
    private readonly screen: Screen,
    private readonly clipboard: Clipboard,
    private readonly pace: Pace,
  ) {}

  /** Whether the list has the keyboard, with files selected and no folder. */
  async areFiles(tap: Tap, signal: AbortSignal): Promise<boolean> {
    const press = async (...chord: string[]) => {
      await tap(chord);
      await this.pace.wait("effect", signal);
    };
    await this.screen.refresh();
    const before = Buffer.from(this.screen.frame.pixels);
    const showsMenu = () => this.rowsChangedFrom(before) > MENU_ROWS;
    await press("Menu");
    // Without the menu, this chord is Cancel's.
    if (!showsMenu()) return false;
    const paths = await this.clipboard.probe(() => press("Alt_L", "c"), signal);
    if (paths === "" && showsMenu()) await press("Escape");
    const found = await Promise.all(paths.split(/\r?\n/).map((path) => stat(path).catch(() => undefined)));
    return found.every((one) => one?.isFile());
  }

  private rowsChangedFrom(before: Buffer): number {
    const { pixels, height } = this.screen.frame;
    const bytes = pixels.length / height;
    const starts = Array.from({ length: height }, (_, row) => row * bytes);
    return starts.filter((at) => before.compare(pixels, at, at + bytes, at, at + bytes) !== 0).length;
  }
}
