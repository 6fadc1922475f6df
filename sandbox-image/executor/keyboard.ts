import { InputError } from "../../task/errors.js";
import { keysymOf } from "../../task/keys.js";
import type { Dialogs } from "./dialogs.js";
import type { Display } from "./display.js";
import type { IdleDetector } from "./idle-detector.js";
import type { KeyPacing } from "./key-pacing.js";
import type { Key, Keymap } from "./keymap.js";
import type { Remotes } from "./remote/remotes.js";
import { MENU_KEY } from "./remote/viewers.js";
import type { Windows } from "./windows.js";

const SHIFT = keysymOf("Shift_L");
const RETURN = keysymOf("Return");
const TAB = keysymOf("Tab");
const CAPS_LOCK = keysymOf("Caps_Lock");

/** Keys sent before the app must catch up, which bounds what still arrives after a halt. */
const BURST = 100;
/** An app that reads no key for this long is hung, even on a saturated machine. */
const HUNG_MS = 30_000;
/** Chords with these keys can press a dialog's button. */
const BUTTON_KEYS = ["Return", "KP_Enter", "space", "Alt_L", "Alt_R"];

const isMove = (keysym: number | undefined) => keysym === RETURN || keysym === TAB;

/** The keysyms that type a text. Throws `InputError` for a character that no key produces. */
export function keysymsFor(text: string): number[] {
  const [bad] = /[^\P{Cc}\t\n\r]|\p{Cs}/u.exec(text) ?? [];
  if (bad) {
    const point = bad.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    throw new InputError(
      `U+${point} cannot be typed. The only control characters allowed are tab and newline; use key for others.`,
    );
  }
  return Array.from(text.replace(/\r\n?/g, "\n"), (character) =>
    character === "\n" ? RETURN : character === "\t" ? TAB : keysymOf(character),
  );
}

export class Keyboard {
  /** Key codes, in the order in which they went down. */
  private held: number[] = [];

  constructor(
    private readonly display: Display,
    private readonly keymap: Keymap,
    private readonly windows: Windows,
    private readonly dialogs: Dialogs,
    private readonly idle: IdleDetector,
    private readonly pacing: KeyPacing,
    private readonly remotes: Remotes,
  ) {}

  /** Holds the keys of a chord down while `action` runs. */
  async holding(chord: string[], signal: AbortSignal, action: () => Promise<void>): Promise<void> {
    const keysyms = chord.map(keysymOf);
    const remote = this.remotes.inFront;
    const isViewers = remote?.kind === "vnc" && chord.includes(MENU_KEY);
    if (remote && (isViewers || !keysyms.every((keysym) => this.keymap.isFixed(keysym))))
      throw new InputError(`${chord.join("+")} cannot be pressed in ${remote.name}. Use type for text.`);
    await this.prepare(keysyms, signal);
    for (const keysym of keysyms) this.down(this.key(keysym));
    await action();
    this.release();
  }

  async press(chord: string[], signal: AbortSignal): Promise<void> {
    const tap = (keys: string[]) => this.holding(keys, signal, async () => {});
    const isReturn = chord.join() === "Return" || chord.join() === "KP_Enter";
    const keys = (isReturn && (await this.dialogs.returnKey(tap, signal))) || chord;
    const press = () => tap(keys);
    await (keys.some((key) => BUTTON_KEYS.includes(key))
      ? this.dialogs.confirming("key", signal, press)
      : press());
  }

  async type(keysyms: number[], signal: AbortSignal): Promise<void> {
    const { capsLock } = await this.display.state();
    if (capsLock) this.tap(CAPS_LOCK);
    try {
      let isInBrowser = false;
      this.pacing.beginText(keysyms.length);
      for (const [index, keysym] of keysyms.entries()) {
        if (index > 0) await this.waitBeforeKey(keysyms, index, signal);
        if (index === 0 || !this.keymap.find(keysym)) await this.prepare(keysyms.slice(index), signal);
        if (index === 0 || isMove(keysyms[index - 1]))
          isInBrowser = (await this.windows.front()).kind === "browser";
        if (keysym === RETURN) await this.press(["Return"], signal);
        else {
          const tap = () => this.tap(keysym);
          if (isInBrowser) await this.pacing.send(tap, () => this.idle.wait("step", signal));
          else tap();
          this.dialogs.noteTyping();
        }
      }
      await this.caughtUp(signal);
    } finally {
      if (capsLock) this.tap(CAPS_LOCK);
    }
  }

  release(): void {
    if (this.held.length > 0) this.idle.noteInput();
    for (const code of this.held.reverse()) this.display.input("keyUp", code);
    this.held = [];
  }

  /** Waits, before the key at `index`, as long as the app needs to take the keys in their order. */
  private async waitBeforeKey(keysyms: number[], index: number, signal: AbortSignal): Promise<void> {
    const moved = isMove(keysyms[index - 1]);
    const endsBurst = index % BURST === 0;
    if (endsBurst) await this.caughtUp(signal);
    else if (!moved) return;

    const { kind } = await this.windows.front();
    // LibreOffice queues Return and Tab as commands, which later characters overtake, except to end a cell's entry.
    const endedEntry = kind === "calc" && index > 1 && !isMove(keysyms[index - 2]);
    // The browser answers a ping once it has queued the keys for the page, which may be far behind.
    const lags = kind === "browser" || (moved && kind !== "editor" && !endedEntry);
    if (lags) await this.idle.wait("step", signal);
  }

  private tap(keysym: number): void {
    this.down(this.key(keysym));
    this.release();
  }

  private down({ code, shifted }: Key): void {
    if (shifted) this.down(this.key(SHIFT));
    if (this.held.includes(code)) return;
    this.held.push(code);
    this.display.input("keyDown", code);
  }

  private key(keysym: number): Key {
    const key = this.keymap.find(keysym);
    if (!key) throw new InputError("The chord has more keys than a keyboard.");
    return key;
  }

  /** Finds keys for the coming keysyms. The app reads the old keys by the old map, and the new ones by the new. */
  private async prepare(coming: number[], signal: AbortSignal): Promise<void> {
    if (coming.every((keysym) => this.keymap.isFixed(keysym))) return;
    if (!coming.every((keysym) => this.keymap.find(keysym))) {
      await this.caughtUp(signal);
      this.keymap.assignSpareKeys(coming);
    }
    const { window, kind } = await this.windows.front();
    if (window !== undefined && kind === "browser") this.keymap.announce(window);
    await this.caughtUp(signal);
  }

  private async caughtUp(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const window = await this.windows.active();
    // An app that answers no ping has read its keys once it has nothing left to do.
    if (window !== undefined && !(await this.windows.answersPings(window)))
      await this.idle.wait("step", signal);
    if (await this.windows.ping(HUNG_MS, signal)) return;
    throw new InputError("The application stopped reading keys, so the text may be only partly typed.");
  }
}
