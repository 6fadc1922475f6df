import { type Display, reply } from "./display.js";

export interface Key {
  code: number;
  shifted: boolean;
}

const FIRST_CODE = 8;
/** Media keys that no app here needs. At two levels each, they have room for 96 characters at a time. */
const SPARE = { first: 208, slots: 96 };
/** The F24 key, to which the US layout gives no keysym. Only the executor presses it: see `CalcBars`. */
export const F24_CODE = 202;
const F24 = 0xffd5;

/** Which key gives which keysym. One that the US layout lacks gets a spare key for as long as there is room. */
export class Keymap {
  /** The keysym on each level of each spare key. Latin-1 comes first, so most European text needs no change. */
  private spare = Array.from({ length: SPARE.slots }, (_, index) => 0xa0 + index);

  private constructor(
    private readonly display: Display,
    private readonly fixed: Map<number, Key>,
  ) {}

  static async read(display: Display): Promise<Keymap> {
    const rows = await reply<number[][]>((done) =>
      display.client.GetKeyboardMapping(FIRST_CODE, SPARE.first - FIRST_CODE, done),
    );
    const fixed = new Map<number, Key>();
    for (const [index, row] of rows.entries()) {
      for (const [level, keysym] of row.slice(0, 2).entries()) {
        // The lowest code wins: `<` is also on a key that US keyboards lack, and that apps treat differently.
        if (!fixed.has(keysym)) fixed.set(keysym, { code: FIRST_CODE + index, shifted: level === 1 });
      }
    }
    const keymap = new Keymap(display, fixed);
    display.client.ChangeKeyboardMapping(F24_CODE, 2, [F24, F24]);
    keymap.send();
    return keymap;
  }

  isFixed(keysym: number): boolean {
    return this.fixed.has(keysym);
  }

  find(keysym: number): Key | undefined {
    const slot = this.spare.indexOf(keysym);
    return (
      this.fixed.get(keysym) ??
      (slot < 0 ? undefined : { code: SPARE.first + (slot >> 1), shifted: slot % 2 === 1 })
    );
  }

  /**
   * Makes room for as many of the coming keysyms as fit, in one request, since each costs every app a reload.
   * An app reads a key by the newest map, so it must have read all earlier keys before this is called.
   */
  assignSpareKeys(coming: number[]): void {
    const wanted = coming.filter((keysym) => !this.fixed.has(keysym));
    this.spare = [...new Set([...wanted, ...this.spare])].slice(0, SPARE.slots);
    this.send();
  }

  /** Chromium does not subscribe to changes of the keymap, and would name the wrong character in key events. */
  announce(window: number): void {
    const change = { request: 1, firstKeyCode: FIRST_CODE, count: 256 - FIRST_CODE };
    this.display.client.SendEvent(window, 0, 0, { name: "MappingNotify", ...change });
  }

  private send(): void {
    this.display.client.ChangeKeyboardMapping(SPARE.first, 2, this.spare);
  }
}
