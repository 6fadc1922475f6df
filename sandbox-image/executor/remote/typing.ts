import { setTimeout as sleep } from "node:timers/promises";
import type { RemoteApp } from "../../../task/apps.js";
import { InputError } from "../../../task/errors.js";
import { parseChord } from "../../../task/keys.js";
import { until } from "../../waiting.js";
import type { Clipboard } from "../clipboard.js";
import type { IdleDetector } from "../idle-detector.js";
import { type Keyboard, keysymsFor } from "../keyboard.js";
import type { Remotes } from "./remotes.js";

/** An app that has not asked for the text by then is not going to. */
const PASTE_MS = 5000;

/** xrdp confirms a new text before it has taken the clipboard from the app that had it, and nothing tells when it has. */
const CLIPBOARD_HANDOVER_MS = 200;

/**
 * RDP sends scan codes, which the other side reads by its own layout. VNC sends characters, but a server may drop
 * those that its layout lacks.
 */
const NEEDS_PASTING = { rdp: /[^\t\n]/, vnc: /[^\t\n -~]/ };

export class NotPasted extends InputError {}

/** Gets text into a remote desktop exactly, or fails. */
export class RemoteTyping {
  constructor(
    private readonly remotes: Remotes,
    private readonly keyboard: Keyboard,
    private readonly clipboard: Clipboard,
    private readonly idle: IdleDetector,
  ) {}

  async type(app: RemoteApp, text: string, signal: AbortSignal): Promise<void> {
    const { clipboard, keyboard, remotes } = this;
    const pieces = text.replace(/\r\n?/g, "\n").match(/[\t\n]|[^\t\n]+/g) ?? [];
    const isPasted = (piece: string) => NEEDS_PASTING[app.kind].test(piece);
    const typeAll = async () => {
      for (const [index, piece] of pieces.entries()) {
        if (index > 0) await this.idle.wait("action", signal);
        remotes.requireLive();
        if (isPasted(piece)) await this.paste(app, piece, signal);
        else await keyboard.type(keysymsFor(piece), signal);
        this.noteInput();
      }
    };
    // This also takes a secret off the clipboard again.
    await (pieces.some(isPasted) ? clipboard.preserving(typeAll, signal) : typeAll());
  }

  private async paste(app: RemoteApp, text: string, signal: AbortSignal): Promise<void> {
    const { clipboard, keyboard, idle, remotes } = this;
    const wasOurs = clipboard.isOurs;
    await clipboard.offer(text, signal);
    if (app.kind === "rdp" && !wasOurs) await sleep(CLIPBOARD_HANDOVER_MS, undefined, { signal });
    // A server without the extension for Unicode takes the text at once, and as Latin-1.
    if (app.kind === "vnc" && clipboard.wasTaken && /[^\0-\xff]/.test(text))
      throw new InputError(
        `The clipboard of ${app.name} may hold only Latin-1, so the text was not typed to its end.`,
      );
    await keyboard.press(parseChord("ctrl+v"), signal);
    const isTaken = await until(PASTE_MS, () => clipboard.wasTaken || remotes.isLost, signal);
    // The app has the text once it shows it, and only then may the clipboard change.
    this.noteInput();
    await idle.wait(isTaken ? "action" : "effect", signal);
    remotes.requireLive();
    if (!isTaken)
      throw new NotPasted(
        `Text goes to ${app.name} through the clipboard, and nothing there took it, so it was not typed to its end. Click into a field first, and use key where there is none. The server must allow the clipboard.`,
      );
  }

  private noteInput(): void {
    this.remotes.noteInput();
    this.idle.noteInput();
  }
}
