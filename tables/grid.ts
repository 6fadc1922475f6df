import { InputError } from "../task/errors.js";

/** A table is read whole before anything runs, so these bound the memory that it takes. */
export const LIMITS = { rows: 200_000, megabytes: 64, rowCharacters: 50_000 };

/** Room for a title and notes above the header. */
export const HEADER_ROWS = 50;

/** A workbook's number or date, which has a value beside the text that it displays. */
export type ValueCell = { text: string; number: number; decimals: number } | { text: string; date: string };

/** A cell, or why it has nothing that could be entered. */
export type Cell = string | ValueCell | { fault: string };

/** The rows of a file, empty ones too, so that an index tells the row's number. */
export type Grid = Cell[][];

export function textOf(cell: Cell): string {
  if (typeof cell === "string") return cell;
  return "text" in cell ? cell.text : "";
}

export function isFault(cell: Cell): cell is { fault: string } {
  return typeof cell !== "string" && "fault" in cell;
}

/** `Due date`, `due_date` and ` DUE-DATE ` are one name. */
export function plainName(cell: Cell): string {
  return textOf(cell)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]+/gu, "");
}

/** The first of the top rows that holds the most of `names`, and how many it holds. */
export function findHeader(grid: Grid, names: string[]): { index: number; found: number } {
  const counts = grid.slice(0, HEADER_ROWS).map((row) => {
    const cells = new Set(row.map(plainName));
    return names.filter((name) => cells.has(plainName(name))).length;
  });
  const found = Math.max(0, ...counts);
  return { index: found > 0 ? counts.indexOf(found) : grid.findIndex((row) => !row.every(isBlank)), found };
}

export function isBlank(cell: Cell): boolean {
  return !isFault(cell) && textOf(cell).trim() === "";
}

export function tooManyRows(): InputError {
  return new InputError(`It has over ${LIMITS.rows} rows, which is the limit. Split it.`);
}
