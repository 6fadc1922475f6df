import type { ShownValue } from "../../sandbox-image/protocol.js";
import { isJson } from "../../task/text.js";
import { type Amount, amountsIn, asAmount, isDoubtful } from "./amounts.js";

export interface Value extends ShownValue {
  /** It is a whole line of CSV with this separator, for a text that spans several cells. */
  separator?: string;
}

/** Whether a value, whose text must be `tidy`, shows a text of `contains`. */
export type Finder = (value: Value) => boolean;

const NAMED_FIELD = /^"([^"]+)" ?: ?(?:"(.*)"|([^",{[]+)),?$/;
const ID_NAME = /(?:^|[^a-z])(?:ids?|pk|key|no|nr|num|number|version|page|index)\.?$|^#$/;

/** Enough for the word beside a text. */
const CONTEXT = 40;

/** Makes alike what reads alike: all kinds of space, and an accent as one character or as two. */
export function tidy(text: string): string {
  return text
    .normalize()
    .replace(/[\u00ad\u200b\p{Bidi_Control}]/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function finderOf(written: string): Finder {
  const text = tidy(written);
  if (text === "") return () => true;
  const amount = asAmount(text);
  const isField = fieldFinder(text);
  return (value) => {
    const { separator: gap } = value;
    if (gap)
      return !amount && text.includes(gap) && `${gap}${value.text}${gap}`.includes(`${gap}${text}${gap}`);
    if (value.text === text || isField(value)) return true;
    return amount ? showsAmount(value, amount) : showsWords(value.text, text);
  };
}

/** For a text such as `"amount":"99.00"`, which must be all of the field that it names. */
function fieldFinder(text: string): Finder {
  const [, name, quoted, bare] = NAMED_FIELD.exec(text) ?? [];
  if (name === undefined) return () => false;
  const wanted = tidy(quoted ?? bare ?? "");
  const unescaped = isJson(`"${wanted}"`) ? tidy(String(JSON.parse(`"${wanted}"`))) : wanted;
  const amount = asAmount(wanted);
  return (value) => {
    if (value.name !== name) return false;
    if (value.text === wanted || value.text === unescaped) return true;
    return amount !== undefined && asAmount(value.text) !== undefined && showsAmount(value, amount);
  };
}

function showsAmount({ text, name = "" }: Value, wanted: Amount): boolean {
  if (!/\d/.test(text)) return false;
  const isPlain = ({ spelling, currency }: Amount) => !currency && /^\d+$/.test(spelling);
  for (const found of amountsIn(text)) {
    if (wanted.currency && found.currency && wanted.currency !== found.currency) continue;
    if (found.number.startsWith("-") !== wanted.number.startsWith("-")) continue;
    if (found.spelling === wanted.spelling) return true;
    if (found.number !== wanted.number || (isDoubtful(wanted.spelling) && !wanted.currency)) continue;
    if (isDoubtful(found.spelling) && isPlain(wanted) && !found.currency) continue;
    if (isPlain(wanted) || !isPlain(found)) return true;
    // Plain digits are an amount only by themselves or after a label, and not as an id or in "12 May".
    const [whole, label = name] = /^(?:([^:\d]{1,40}): ?)?-?\d+$/.exec(text) ?? [];
    if (whole && !ID_NAME.test(label.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase())) return true;
  }
  return false;
}

function showsWords(value: string, text: string): boolean {
  for (let at = value.indexOf(text); at >= 0; at = value.indexOf(text, at + 1)) {
    const end = at + text.length;
    const [left, right] = [value.slice(Math.max(0, at - CONTEXT), at), value.slice(end, end + CONTEXT)];
    if (!continuesLeft(left, text) && !continuesRight(text, right)) return true;
  }
  return false;
}

/** Whether the text ends a longer word, code, number or name. */
function continuesLeft(left: string, text: string): boolean {
  if (/^[\d\p{Sc}]/u.test(text) && /[-−]$|\d[,:]$/.test(left)) return true;
  // Scripts without spaces have no letter case, so only another such letter continues a word of theirs.
  if (/^\p{Lo}/u.test(text) && /\p{Lo}$/u.test(left)) return true;
  if (!/^[\p{L}\d]/u.test(text)) return false;
  if (/[\p{LC}\p{M}\d][-‑/_.@&+'’]?$/u.test(left) || /\b(?:not|very) $/i.test(left)) return true;
  return /^\p{Lu}[^\d ]*(?: |$)/u.test(text) && /(?:^|[ ("“])\p{Lu}[\p{L}'’-]* (?:& |of )?$/u.test(left);
}

/** Whether the text begins a longer word, code, number or name. */
function continuesRight(text: string, right: string): boolean {
  const end = text.slice(-CONTEXT);
  if (/\d{4}-\d\d-\d\d$/.test(end) && /^T\d\d:/.test(right)) return false;
  if (/\d$/.test(end) && /^,\d{2,3}(?![\d-])/.test(right) && /(?:^| )\p{Sc}?[\d.,]+$/u.test(end)) return true;
  if (/\p{Lo}$/u.test(end) && /^\p{Lo}/u.test(right)) return true;
  if (!/[\p{L}\d]$/u.test(end)) return false;
  if (/^[-‑/_.@&+]?[\p{LC}\p{M}\d]/u.test(right)) return true;
  const nextName = /^ (?:& |of )?\p{Lu}[\p{L}'’&-]*(?![\p{L}\d'’&:-])|^, (?:Inc|Ltd|LLC)\b/u;
  return /(?:^| )\p{Lu}[^\d ]*$/u.test(end) && nextName.test(right);
}
