import { format, getFormatDateInfo, getFormatInfo, isDateFormat } from "numfmt";
import type { Cell, Range } from "../grid.js";
import { workbookNumber } from "../numbers.js";

/** Excel's default date format depends on the reader's computer, so we replace it with ISO, which cannot be misread. */
const LOCAL_DATE = /^m\/d\/yy(?=$| h:mm$)/;

/** Workbooks from older Macs count their days from 1904. */
const DAYS_TO_1904 = 1462;

/**
 * Smaller serial numbers are not reliable dates. A formula that refers to an empty cell shows 1900-01-00, for example.
 */
const FIRST_REAL_DAY = 61;

/** In these formats, the column's width decides how many digits are shown. */
const GENERAL = /^(general|@)$/i;

const SUM_OF_RANGE = /^\+?(?:SUM\(|AVERAGE\(|SUBTOTAL\((?:10)?[19],)([$\w]+:[$\w]+)\)$/i;

export const NOT_CALCULATED = {
  fault: "is a formula whose result is not in the file (open the file, recalculate it and save it)",
};

export function errorCell(code: string): Cell {
  return { fault: `shows the error ${code}` };
}

/** A number or a date as its format displays it, with its value. */
export function numberCell(value: number, pattern: string, from1904: boolean): Cell {
  if (!Number.isFinite(value)) return { fault: "holds a number that cannot be read" };
  if (Math.abs(value) >= 1e15)
    return { fault: "has lost digits, since a number keeps only 15 (make it text)" };
  try {
    return GENERAL.test(pattern) ? unrounded(value) : formatted(value, pattern, from1904);
  } catch {
    return { fault: "has a number format that cannot be read" };
  }
}

function unrounded(number: number): Cell {
  const text = workbookNumber(number);
  // General has room for 11 characters.
  const shown = text.length > 10 ? format("General", number) : text;
  const formerText = shown.includes("E+") ? String(number) : shown;
  return formerText === text ? { text, number } : { text, number, formerText };
}

function formatted(value: number, pattern: string, from1904: boolean): Cell {
  // A time or a duration has no epoch, so the 1904 offset applies only to dates.
  const isDate = isDateFormat(pattern) && /[dy]/i.test(pattern);
  const serial = value + (from1904 && isDate ? DAYS_TO_1904 : 0);
  // Spaces around a number only align it.
  const text = format(pattern.replace(LOCAL_DATE, "yyyy-mm-dd"), serial, { dateErrorThrows: true }).trim();
  if (!isDateFormat(pattern)) return { text, number: value, decimals: getFormatInfo(pattern).minDecimals };
  const { year, day } = getFormatDateInfo(pattern);
  return (year || day) && serial >= FIRST_REAL_DAY ? { text, date: format("yyyy-mm-dd", serial) } : text;
}

/** Whether the formula of the cell in this row and column adds up cells above it, as that of a total does. */
export function sumsCellsAbove(formula: string, row: number, column: number): boolean {
  const [, reference] = SUM_OF_RANGE.exec(formula) ?? [];
  if (reference === undefined) return false;
  const { left, right, bottom } = rangeOf(reference);
  return left === column && right === column && bottom < row;
}

/** Reads `B2:D9`, or a single `B2`. */
export function rangeOf(reference: string): Range {
  const [first = "", last = first] = reference.split(":");
  return { top: rowOf(first), bottom: rowOf(last), left: columnOf(first), right: columnOf(last) };
}

export function rowOf(address: string): number {
  return Number(/\d+$/.exec(address)?.[0]);
}

export function columnOf(address: string): number {
  let column = 0;
  for (const letter of /[A-Z]+/i.exec(address)?.[0] ?? "")
    column = column * 26 + Number.parseInt(letter, 36) - 9;
  return column - 1;
}
