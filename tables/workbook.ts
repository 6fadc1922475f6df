import { type CellObject, read, type WorkBook } from "@e965/xlsx";
import { format, getFormatDateInfo, getFormatInfo, isDateFormat } from "numfmt";
import { didYouMean, InputError, messageOf } from "../task/errors.js";
import { type Cell, findHeader, type Grid, HEADER_ROWS, LIMITS, tooManyRows } from "./grid.js";

/** The default date format shows whatever the reader's computer prefers, so we put one that cannot be misread. */
const LOCAL_DATE = /^m\/d\/yy(?=$| h:mm$)/;

/** Workbooks from older Macs count their days from 1904. */
const DAYS_TO_1904 = 1462;

/** Below this are days that never were, such as the 1900-01-00 of a formula that refers to an empty cell. */
const FIRST_REAL_DAY = 61;

/** The cells as they are displayed, of the sheet that is named or else of the one that has the wanted `names`. */
export function readWorkbook(bytes: Uint8Array, names: string[], sheet?: string): Grid {
  const book = open(bytes);
  if (sheet !== undefined) {
    const named = book.SheetNames.find((name) => name.toLowerCase() === sheet.toLowerCase());
    if (named === undefined)
      throw new InputError(`It has no sheet "${sheet}".${didYouMean(sheet, book.SheetNames)}`);
    return gridOf(book, named);
  }
  const sheets = book.SheetNames.filter((_, index) => !book.Workbook?.Sheets?.[index]?.Hidden).map((name) => {
    const grid = gridOf(book, name);
    return { name, grid, found: findHeader(grid, names).found };
  });
  const fitting = sheets.filter(({ found }) => found === names.length).map(({ name }) => `"${name}"`);
  if (fitting.length > 1) {
    throw new InputError(
      `The sheets ${fitting.join(", ")} all have the task's columns. Choose one with --sheet.`,
    );
  }
  return sheets.toSorted((a, b) => b.found - a.found)[0]?.grid ?? [];
}

function open(bytes: Uint8Array): WorkBook {
  try {
    return read(bytes, {
      dense: true,
      cellHTML: false,
      sheetStubs: true,
      sheetRows: LIMITS.rows + HEADER_ROWS + 1,
      cellNF: true,
    });
  } catch (error) {
    throw new InputError(`It cannot be read as a workbook: ${messageOf(error)}`);
  }
}

function gridOf(book: WorkBook, sheet: string): Grid {
  const rows = book.Sheets[sheet]?.["!data"] ?? [];
  if (rows.length > LIMITS.rows + HEADER_ROWS) throw tooManyRows();
  const from1904 = book.Workbook?.WBProps?.date1904 === true;
  return Array.from(rows, (row: CellObject[] | undefined) =>
    Array.from(row ?? [], (cell) => displayed(cell, from1904)),
  );
}

function displayed(cell: CellObject | undefined, from1904: boolean): Cell {
  if (!cell) return "";
  if (cell.f && (cell.t === "z" || cell.v === undefined)) {
    return { fault: "is a formula without a result (open and save the file)" };
  }
  if (cell.t === "e") return { fault: `shows the error ${cell.w}` };
  if (cell.t === "z") return "";
  if (typeof cell.v !== "number") return cell.w ?? String(cell.v ?? "");
  try {
    return formatted(cell.v, String(cell.z ?? "General"), from1904);
  } catch {
    return { fault: "has a number format that cannot be read" };
  }
}

function formatted(value: number, pattern: string, from1904: boolean): Cell {
  // A time or a duration counts from no day.
  const isDate = isDateFormat(pattern) && /[dy]/i.test(pattern);
  const serial = value + (from1904 && isDate ? DAYS_TO_1904 : 0);
  // Spaces around a number only align it.
  const text = format(pattern.replace(LOCAL_DATE, "yyyy-mm-dd"), serial, { dateErrorThrows: true }).trim();
  if (isDateFormat(pattern)) {
    const { year, day } = getFormatDateInfo(pattern);
    return (year || day) && serial >= FIRST_REAL_DAY ? { text, date: format("yyyy-mm-dd", serial) } : text;
  }
  const cell = { text, number: value, decimals: getFormatInfo(pattern).minDecimals };
  if (pattern !== "General" || !/E\+/.test(text)) return cell;
  // A long invoice or account number is displayed as 1.23457E+12, which nobody means to enter.
  return Math.abs(value) < 1e15
    ? { ...cell, text: String(value) }
    : { fault: "has lost digits, since a number keeps only 15 (make it text)" };
}
