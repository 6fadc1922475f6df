import { InputError } from "../task/errors.js";

/** A table is read whole before anything runs, so these bound the memory that it takes. */
export const LIMITS = { rows: 200_000, cells: 10_000_000, megabytes: 64, rowCharacters: 50_000 };

/** Room for a title and notes above the header. Empty rows do not count. */
export const HEADER_ROWS = 50;

/** A cell that has more than its text, such as a workbook's number or date. */
export interface ValueCell {
  text: string;
  number?: number;
  /** How many decimals the number's format shows at least. */
  decimals?: number;
  date?: string;
  /** What version 0.1 read here, where that differs. The ids of stored rows were made from it. */
  formerText?: string;
}

/** A cell, or why it has nothing that could be entered. */
export type Cell = string | ValueCell | { fault: string };

/** A row with content. It keeps no empty cells, so that one cell far to the right costs no more than any other. */
export interface Row {
  /** As a spreadsheet shows it. */
  number: number;
  /** The column of each of `cells`, counted from 0. */
  columns: number[];
  cells: Cell[];
  /** How many fields it has in a CSV file, empty ones too. */
  fields?: number;
  /** Whether one of its cells is a formula that adds up cells right above it. */
  hasSumFormula?: boolean;
}

/** Rows are given by their numbers, and columns are counted from 0. Both ends belong to it. */
export interface Range {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

/** What Excel's "Format as Table" makes. Its range includes its header and its totals. */
export interface ExcelTable extends Range {
  name: string;
  hasTotals: boolean;
}

/** A CSV file, or one sheet of a workbook. */
export interface Grid {
  rows: Row[];
  merges: Range[];
  tables: ExcelTable[];
}

/** Collects the cells that have content, in the order in which they stand. */
export class GridBuilder {
  readonly grid: Grid = { rows: [], merges: [], tables: [] };
  private size = 0;

  /** Returns the cell's row, unless the cell is empty. */
  add(number: number, column: number, cell: Cell): Row | undefined {
    if (cell === "") return undefined;
    const { rows } = this.grid;
    let row = rows.at(-1);
    if (row?.number !== number) {
      row = { number, columns: [], cells: [] };
      rows.push(row);
    }
    row.columns.push(column);
    row.cells.push(cell);
    if (rows.length > LIMITS.rows + HEADER_ROWS) throw overLimit("rows");
    if (++this.size > LIMITS.cells) throw overLimit("cells");
    return row;
  }
}

export function overLimit(of: "rows" | "cells"): InputError {
  return new InputError(`It has over ${LIMITS[of]} ${of}, which is the limit. Split it.`);
}

export function cellAt({ columns, cells }: Row, column: number): Cell {
  const index = columns.indexOf(column);
  return index < 0 ? "" : (cells[index] ?? "");
}

export function contains(range: Range, row: number, column: number): boolean {
  return range.top <= row && row <= range.bottom && range.left <= column && column <= range.right;
}

/** `A` for 0, and `AA` for 26. */
export function columnLetters(column: number): string {
  const last = String.fromCharCode(65 + (column % 26));
  return column < 26 ? last : columnLetters(Math.floor(column / 26) - 1) + last;
}

export function textOf(cell: Cell): string {
  if (typeof cell === "string") return cell;
  return "text" in cell ? cell.text : "";
}

export function isFault(cell: Cell): cell is { fault: string } {
  return typeof cell !== "string" && "fault" in cell;
}

export function valueCell(cell: Cell): ValueCell | undefined {
  return typeof cell === "string" || isFault(cell) ? undefined : cell;
}

export function isBlank(cell: Cell): boolean {
  return !isFault(cell) && textOf(cell).trim() === "";
}

/** `Due date`, `due_date` and ` DUE-DATE ` are one name. */
export function plainName(cell: Cell): string {
  return textOf(cell)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]+/gu, "");
}
