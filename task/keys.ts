import { InputError, messageOf } from "./errors.js";
import { brief } from "./text.js";

/** Keysyms by their X11 names. Letters, digits and other characters are not listed: see `keysymOf`. */
const NAMED: Record<string, number> = {
  Control_L: 0xffe3,
  Control_R: 0xffe4,
  Alt_L: 0xffe9,
  Alt_R: 0xffea,
  Shift_L: 0xffe1,
  Shift_R: 0xffe2,
  Super_L: 0xffeb,
  Super_R: 0xffec,
  BackSpace: 0xff08,
  Tab: 0xff09,
  Return: 0xff0d,
  Pause: 0xff13,
  Scroll_Lock: 0xff14,
  Escape: 0xff1b,
  Print: 0xff61,
  Insert: 0xff63,
  Menu: 0xff67,
  Num_Lock: 0xff7f,
  KP_Enter: 0xff8d,
  KP_Multiply: 0xffaa,
  KP_Add: 0xffab,
  KP_Subtract: 0xffad,
  KP_Divide: 0xffaf,
  Caps_Lock: 0xffe5,
  Delete: 0xffff,
  ...series(0xff50, "Home Left Up Right Down Page_Up Page_Down End"),
  ...series(0xffbe, "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12"),
  ...series(0x20, "space exclam quotedbl numbersign dollar percent ampersand apostrophe"),
  ...series(0x28, "parenleft parenright asterisk plus comma minus period slash"),
  ...series(0x3a, "colon semicolon less equal greater question at"),
  ...series(0x5b, "bracketleft backslash bracketright asciicircum underscore grave"),
  ...series(0x7b, "braceleft bar braceright asciitilde"),
};

const ALIASES: Record<string, string[]> = {
  // Whoever asks for cmd+a wants what it does on a Mac, which on this desktop is ctrl+a.
  Control_L: ["ctrl", "control", "cmd", "command"],
  Alt_L: ["alt", "option"],
  Shift_L: ["shift"],
  Super_L: ["super", "win", "windows", "meta", "meta_l"],
  Return: ["enter"],
  Escape: ["esc"],
  Delete: ["del"],
  Insert: ["ins"],
  Page_Up: ["pgup", "prior"],
  Page_Down: ["pgdn", "pgdown", "next"],
  Left: ["arrow_left", "left_arrow"],
  Up: ["arrow_up", "up_arrow"],
  Right: ["arrow_right", "right_arrow"],
  Down: ["arrow_down", "down_arrow"],
  Menu: ["context_menu", "apps"],
  Print: ["print_screen"],
  space: ["spacebar"],
  minus: ["dash", "hyphen"],
  equal: ["equals"],
  grave: ["backtick", "backquote"],
  // X gives the keypad's numbers only under Num Lock. Otherwise its 0 is Insert, and its point Delete.
  period: ["dot", "KP_Decimal"],
  comma: ["KP_Separator"],
  ...Object.fromEntries(Array.from("0123456789", (digit) => [digit, [`KP_${digit}`]])),
};

const UNICODE_KEYSYMS = 0x100_0000;

function series(first: number, names: string): Record<string, number> {
  return Object.fromEntries(names.split(" ").map((name, index) => [name, first + index]));
}

const fold = (word: string) => word.toLowerCase().replace(/[ _-]/g, "");

const BY_WORD = new Map(
  Object.keys({ ...NAMED, ...ALIASES }).flatMap((name) =>
    [name, ...(ALIASES[name] ?? [])].map((word) => [fold(word), name]),
  ),
);
const BY_KEYSYM = new Map(Object.entries(NAMED).map(([name, keysym]) => [keysym, name]));

function isModifier(name: string): boolean {
  return /^(Control|Alt|Shift|Super)_[LR]$/.test(name);
}

/** The keysym of a name that `parseChord` gave, or of any printable character. */
export function keysymOf(key: string): number {
  const point = key.codePointAt(0) ?? 0;
  return NAMED[key] ?? (point < 0x100 ? point : UNICODE_KEYSYMS + point);
}

/**
 * The keys of a chord such as `ctrl+shift+T`, by their X11 keysym names and with the modifiers first. A letter
 * or digit is its own name. Case does not matter, except that a capital on its own is that letter with Shift.
 * Throws `InputError` for an unknown key.
 */
export function parseChord(text: string): string[] {
  const chord = text.trim() || text;
  if (/^[A-Z]$/.test(chord)) return ["Shift_L", chord.toLowerCase()];
  // A plus sign separates keys only where a key comes before it, so `ctrl++` is Control and plus.
  const words = chord.split(/(?<=[^+\s])\s*\+\s*/);
  const keys = [...new Set(words.map((word) => nameOf(word, text)))];
  return [...keys.filter(isModifier), ...keys.filter((key) => !isModifier(key))];
}

function nameOf(word: string, chord: string): string {
  const name = /^[^\p{C}]$/u.test(word)
    ? (BY_KEYSYM.get(keysymOf(word)) ?? word.replace(/[A-Z]/, (capital) => capital.toLowerCase()))
    : BY_WORD.get(fold(word));
  if (name !== undefined) return name;
  throw new InputError(
    `There is no key ${JSON.stringify(brief(word))}${word === chord ? "" : ` in ${JSON.stringify(brief(chord))}`}. ` +
      "Give one character or a name such as Return, Tab, Escape, BackSpace, Delete, Page_Down, Left or F5, " +
      "joined by + to any of ctrl, shift, alt and super.",
  );
}

/** What is wrong with a chord, or undefined where nothing is. */
export function faultInChord(text: string): string | undefined {
  try {
    parseChord(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Whether two chords mean the same to an application: order aside, and with either Control or Enter key. */
export function sameChord(a: string, b: string): boolean {
  if (faultInChord(a) || faultInChord(b)) return false;
  const meaning = (chord: string) =>
    [...new Set(parseChord(chord).map((key) => key.replace(/_R$/, "_L").replace("KP_Enter", "Return")))]
      .sort()
      .join(" ");
  return meaning(a) === meaning(b);
}
