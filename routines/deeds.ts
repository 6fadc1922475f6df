import { isDeepStrictEqual } from "node:util";
import type { Point } from "../task/action.js";
import { sameChord } from "../task/keys.js";
import type { Deed } from "../task/routine.js";

/** The text that may hold a row's values. */
export function typedText(deed: Deed): string | undefined {
  return deed.action === "type" ? deed.text : deed.action === "open" ? deed.target : undefined;
}

export function pointsOf(deed: Deed): Point[] {
  if (deed.action === "left_click_drag") return [deed.start_coordinate, deed.coordinate];
  return "coordinate" in deed && deed.coordinate ? [deed.coordinate] : [];
}

/** Whether two deeds are the same but for their text and their points. */
export function areAlike(a: Deed, b: Deed): boolean {
  if (a.action !== b.action || pointsOf(a).length !== pointsOf(b).length) return false;
  if (typedText(a) !== undefined) return true;
  const keys = (deed: Deed) => ("text" in deed && deed.text) || "";
  const amounts = (deed: Deed) => [
    ("repeat" in deed && deed.repeat) || 1,
    "duration" in deed && deed.duration,
    "scroll_amount" in deed && [deed.scroll_direction, deed.scroll_amount],
  ];
  return (
    (keys(a) && keys(b) ? sameChord(keys(a), keys(b)) : keys(a) === keys(b)) &&
    isDeepStrictEqual(amounts(a), amounts(b))
  );
}

/** Whether a deed types one of these values as a word of its own. A quantity of 1 is not in the user name `clerk1`. */
export function entersValue(deed: Deed, inputs: Record<string, string>): boolean {
  const words = (text: string) => ` ${text.match(/[\p{L}\p{N}]+/gu)?.join(" ") ?? text} `;
  const typed = words(typedText(deed)?.replace(/\{\{[^{}]*\}\}/g, " ") ?? "");
  return Object.values(inputs).some((value) => value.trim() !== "" && typed.includes(words(value)));
}

export function typesSecret(deed: Deed): boolean {
  return deed.action === "type" && /\{\{\s*secret:/.test(deed.text);
}

/** The character that types the same as a key. */
export function characterOf(deed: Deed): string | undefined {
  if (deed.action !== "key" || (deed.repeat ?? 1) > 1) return undefined;
  return sameChord(deed.text, "Tab") ? "\t" : sameChord(deed.text, "Return") ? "\n" : undefined;
}
