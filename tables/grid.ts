import { InputError } from "../task/errors.js";

/** A table is read whole before anything runs, so these bound the memory that it takes. */
export const LIMITS = { rows: 200_000, cells: 10_000_000, megabytes: 64, rowCharacters: 50_000 };

/** Room for a title and notes above the header. Empty rows do not count. */
export const HEADER_ROWS = 50;

/** A cell that has more than its text, such as a workbook's number or date. */
interface ValueCell {
  text: string;
  number?: number;
  /** The least number of decimals that the cell's format shows. */
  decimals?: number;
  date?: string;
  /** The text that version 0.1 read from this cell, if it differs. The ids of stored rows were made from that text. */
  formerText?: string;
}

/** A cell's content, or the reason why it has no usable value. */
export type Cell = string | ValueCell | { fault: string };

/** A row with content. It keeps no empty cells, so that one cell far to the right costs no more than any other. */
export interface Row {
  /** The row number that a spreadsheet shows. */
  number: number;
  /** The column of each of `cells`, counted from 0. */
  columns: number[];
  cells: Cell[];
  /** How many fields the row has in a CSV file, including empty ones. */
  fields?: number;
  /** Whether one of its cells is a formula that adds up cells right above it. */
  hasSumFormula?: boolean;
}

/** An inclusive range of cells. Rows are given by their numbers, and columns are counted from 0. */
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

/** Collects the cells that have content. They must be added row by row, from left to right. */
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

/** Normalises a column's name, so that `Due date`, `due_date` and ` DUE-DATE ` are equal. */
export function plainName(cell: Cell): string {
  return textOf(cell)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]+/gu, "");
}
