import { InputError } from "../../task/errors.js";
import { until } from "../waiting.js";
import type { Apps } from "./apps.js";
import type { FileSelection, Tap } from "./file-selection.js";
import type { IdleDetector } from "./idle-detector.js";
import type { Windows } from "./windows.js";

/**
 * GTK shows a button as pressed for 250 ms before it acts on it, unless the mouse pressed it. A file dialog
 * then checks the name, and presses its button once more by itself.
 */
const PRESSED_MS = 250;
const MARGIN_MS = 100;

/** GTK's dialogs work on timers, during which they look idle and still. This class waits for those timers. */
export class Dialogs {
  private justTyped = false;

  constructor(
    private readonly windows: Windows,
    private readonly idle: IdleDetector,
    private readonly apps: Pick<Apps, "afterOpenDialog">,
    private readonly selection: FileSelection,
  ) {}

  noteTyping(): void {
    this.justTyped = true;
  }

  /** Whether one of Chromium's file dialogs has the keyboard. Their default button is Cancel. */
  async isBrowserFileDialog(): Promise<boolean> {
    const { window, kind } = await this.windows.front();
    return kind === "files" && (await this.windows.describe(window)).app === "browser";
  }

  /** The chord that replaces Return in Chromium's file dialog: Save or Open, after a typed name or on a file. */
  async returnKey(tap: Tap, signal: AbortSignal): Promise<string[] | undefined> {
    if (!(await this.isBrowserFileDialog())) return undefined;
    const kind = this.justTyped ? "file" : await this.selection.kind(tap, signal);
    if (kind === "folder")
      throw new InputError(
        "Return on a folder would cancel this dialog. Double-click the folder to enter it.",
      );
    return kind && this.acceptKey();
  }

  /** The chord that chooses the selected file in Chromium's file dialog. Undefined where none is selected. */
  async choosingKey(tap: Tap, signal: AbortSignal): Promise<string[] | undefined> {
    const isFile = (await this.isBrowserFileDialog()) && (await this.selection.kind(tap, signal)) === "file";
    return isFile ? this.acceptKey() : undefined;
  }

  /** Sends input that may press a button of a dialog, and waits until the dialog has had time to act on it. */
  async confirming(by: "key" | "mouse", signal: AbortSignal, send: () => Promise<void>): Promise<void> {
    const { windows } = this;
    const { window, kind } = await windows.front();
    const { title } = await windows.describe(kind === "files" ? window : undefined);
    // A file dialog ignores Return and Save until it has looked at a typed name.
    if (this.justTyped && kind === "files") await this.idle.wait("typedName", signal);
    this.justTyped = false;
    await send();

    const presses =
      Number(kind === "files") + Number(by === "key" && (kind === "files" || kind === "dialog"));
    if (presses === 0) return;
    await this.idle.wait("step", signal);
    await until(presses * PRESSED_MS + MARGIN_MS, async () => (await windows.active()) !== window, signal);
    this.idle.noteInput();
    await this.idle.wait("action", signal);
    // Sheet > Insert Sheet from File leads to the same dialog, but there the file is not to be opened.
    if (kind === "files" && title === "Open") await this.apps.afterOpenDialog(signal);
  }

  private async acceptKey(): Promise<string[]> {
    const { title } = await this.windows.describe(await this.windows.active());
    return ["Alt_L", title.startsWith("Save") ? "s" : "o"];
  }
}
