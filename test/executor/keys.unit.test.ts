import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { InputError } from "../../task/errors.js";
import { parseChord, sameChord } from "../../task/keys.js";

test.each([
  ["enter", ["Return"]],
  ["ESC", ["Escape"]],
  ["page_down", ["Page_Down"]],
  ["Page Down", ["Page_Down"]],
  ["ctrl++", ["Control_L", "plus"]],
  ["+", ["plus"]],
  ["ctrl+-", ["Control_L", "minus"]],
  ["cmd+a", ["Control_L", "a"]],
  ["S + Ctrl", ["Control_L", "s"]],
  ["A", ["Shift_L", "a"]],
  [" ", ["space"]],
  ["f5", ["F5"]],
  ["alt+é", ["Alt_L", "é"]],
])("%j is the chord %j", (text, keys) => {
  expect(parseChord(text)).toEqual(keys);
});

test.each(["NoSuchKey", "ctrl+", "ctrl+a Delete", "constructor", "", "\u0000"])("%j is refused", (text) => {
  expect(() => parseChord(text)).toThrow(/There is no key .*Return/);
});

test("chords are the same in any order and spelling, and differ by any key", () => {
  expect(sameChord("ctrl+shift+s", "S+Shift_R+Control")).toBe(true);
  expect(sameChord("enter", "KP_Enter")).toBe(true);
  expect(sameChord("ctrl+s", "ctrl+shift+s")).toBe(false);
});

test("any text is either refused as bad input or parses to names that parse to themselves", () => {
  const word = fc.oneof(
    fc.constantFrom("ctrl", "Shift", "+", "enter"),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 4 }), (words) => {
      let keys;
      try {
        keys = parseChord(words.join("+"));
      } catch (error) {
        return error instanceof InputError;
      }
      return parseChord(keys.join("+")).join() === keys.join();
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("the keypad's numbers are the main keys, which need no Num Lock", () => {
  expect(["KP_0", "kp_9", "KP_Decimal"].flatMap(parseChord)).toEqual(["0", "9", "period"]);
});
