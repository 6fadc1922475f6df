import type { Span } from "../../../task/page-step.js";
import { brief } from "../../../task/text.js";
import { Obstructed } from "../steps/obstacle.js";

/** Calc takes a cell that begins with a sign for a formula too, unless it is a number or only the sign. */
const FORMULA = /^(=|[-+](?![\d.,]*%?$))/;

/** Calc makes a number of such a code, without its leading zeros or its digits after the fifteenth. */
const CODE = /^(0\d+|\d{16,})$/;

/**
 * Stops before a row's value is typed where it would do more than be that value. The tabs, line breaks and
 * formulas that the routine's own text has are meant.
 */
export function requirePlainValues(text: string, values: Span[], isSheet: boolean): void {
  for (const [start, end] of values) {
    const value = text.slice(start, end);
    const refuse = (why: string) =>
      new Obstructed("bad_value", `The value ${JSON.stringify(brief(value, 200))} ${why}.`);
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
