import type { Span } from "../../../task/page-step.js";
import { brief } from "../../../task/text.js";
import { StepBlocked } from "../steps/obstacle.js";

/** Calc takes a cell that begins with a sign for a formula too, unless it is a number or only the sign. */
const FORMULA = /^(=|[-+](?![\d.,]*%?$))/;

/** Calc makes a number of such a code, without its leading zeros or its digits after the fifteenth. */
const CODE = /^(0\d+|\d{16,})$/;

/**
 * Throws if typing a row's value would leave its cell, start a formula or lose digits. Tabs, line breaks and
 * formulas in the routine's own text are intended, and are allowed.
 */
export function requirePlainValues(text: string, values: Span[], isSheet: boolean): void {
  for (const [start, end] of values) {
    const value = text.slice(start, end);
    const refuse = (why: string) =>
      new StepBlocked("bad_value", `The value ${JSON.stringify(brief(value, 200))} ${why}.`);
    if (/\p{Cc}/u.test(value))
      throw refuse(
        "has a tab, a line break or another control character, which would leave its cell or field",
      );
    const beginsCell = value !== "" && (start === 0 || /[\t\r\n]/.test(text.charAt(start - 1)));
    const [cell = ""] = text.slice(start).split(/[\t\r\n]/, 1);
    if (!isSheet || !beginsCell) continue;
    if (FORMULA.test(cell)) throw refuse("would become a formula in Calc");
    if (CODE.test(cell))
      throw refuse("would lose digits in Calc. Have the routine type an apostrophe before it");
  }
}

/** Texts that Calc converts to a number or a date without changing their meaning. */
const SAFELY_CONVERTED =
  /^\s*([-+]?\$?(\d+|\d*\.\d+|\d{1,3}(,\d{3})+\.\d+)%?|\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?)\s*$/;

/** The only words that Calc reads as part of a number, a date, a time or a truth value. */
const NUMERIC_WORD =
  /^(e|t|z|[ap]m|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*)$/i;

/** A piece of a text for a sheet. */
export type Entry =
  | { kind: "keys"; text: string }
  /** A cell that must stay text, and that Calc might convert. `exit` is the key that leaves it, if any. */
  | { kind: "text"; text: string; exit: string };

/** Splits a text into plain keys and the cells that Calc might convert. Only cells that begin with a row's value count. */
export function entriesOf(text: string, values: Span[]): Entry[] {
  const entries: Entry[] = [];
  const beginsValue = (at: number) => values.some(([start, end]) => start === at && end > start);
  for (const { 1: cell = "", 2: exit = "", index } of text.matchAll(/([^\t\r\n]*)(\r\n|[\t\r\n]|$)/g)) {
    const isQuoted = cell.startsWith("'") && !beginsValue(index) && beginsValue(index + 1);
    const content = isQuoted ? cell.slice(1) : cell;
    const last = entries.at(-1);
    const isAtRisk = isQuoted
      ? mayConvert(content) || FORMULA.test(content)
      : beginsValue(index) && mayConvert(content) && !SAFELY_CONVERTED.test(content);
    if (isAtRisk) entries.push({ kind: "text", text: content, exit });
    else if (last?.kind === "keys") last.text += content + exit;
    else if (content + exit !== "") entries.push({ kind: "keys", text: content + exit });
  }
  return entries;
}

export const isFormula = (cell: string) => FORMULA.test(cell);

/** Whether Calc might convert a text. A wrong yes is harmless, since the cell is then read back. */
function mayConvert(cell: string): boolean {
  return (
    /\d|true|false/i.test(cell) && (cell.match(/\p{L}+/gu) ?? []).every((word) => NUMERIC_WORD.test(word))
  );
}
