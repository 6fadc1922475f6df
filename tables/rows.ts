import { InputError } from "../task/errors.js";
import { brief } from "../task/text.js";
import { bodyOf, type LeftOut, summary } from "./body.js";
import type { Column, Wanted } from "./columns.js";
import {
  type Cell,
  cellAt,
  columnLetters,
  type Grid,
  isBlank,
  isFault,
  LIMITS,
  overLimit,
  plainName,
  type Row,
  textOf,
  valueCell,
} from "./grid.js";
import { headerOf } from "./header.js";
import { type Merge, mergesIn } from "./merges.js";
import { problemsOf, refuseProblems } from "./problems.js";
import { readColumn } from "./types.js";

/** What a spreadsheet writes into a CSV file in the place of a value. */
const ERROR_TEXT =
  /^(#(N\/A|NV|(DIV\/0|VALUE|WERT|REF|BEZUG|NUM|ZAHL|NULL|SPILL|CALC)!|NAME\?)|#{5,}|Err:5\d\d)$/;
const ROUNDED_TEXT = /^\d([.,]\d{1,5})?E\+[1-9]\d$/;

/** A row of the file. Both lists are in the order of the wanted columns. */
export interface SheetRow {
  row: number;
  cells: Cell[];
  /** The cells' values, parsed by their columns' types. */
  values: string[];
}

/** The records below the header, and the rows that were left out. Any mistakes are added to `problems`. */
export function sheetRowsOf(
  grid: Grid,
  wanted: Wanted,
  problems: string[],
): { rows: SheetRow[]; leftOut: LeftOut[] } {
  const { columns } = wanted;
  const header = headerOf(grid, wanted);
  const needed = columns.filter(({ optional, given }) => !optional && given === undefined).length;
  const hasLines = columns.some(({ inLine }) => inLine);
  const { records, leftOut } = bodyOf(grid, header, needed);
  const merges = header.positions.map((position) =>
    position === undefined ? undefined : mergesIn(grid, position),
  );
  const rows: SheetRow[] = [];

  for (const row of records) {
    const merged = merges.map((mergeAt) => mergeAt?.(row.number));
    const cells = columns.map((column, at): Cell => {
      const [position, merge] = [header.positions[at], merged[at]];
      if (position === undefined) return column.given ?? "";
      if (!merge || (merge.top === row.number && merge.left === position)) return cellAt(row, position);
      // A merged amount is safe in a cell that a record's lines share. It is also safe in a key, since duplicate keys
      // are refused anyway.
      const isShared = hasLines ? !column.inLine : wanted.key.includes(column);
      return merge.left === position
        ? mergedFromAbove(merge, column, isShared)
        : mergedFromLeft(merge, column);
    });
    // A record may be two rows high because of a column that the task does not read. Its lower row is skipped.
    const isLowerHalf = columns.every(({ optional }, at) => {
      const merge = merged[at];
      return merge ? merge.top < row.number : !merges[at] || (optional && isBlank(cells[at] ?? ""));
    });
    if (isLowerHalf && merged.some(Boolean)) continue;
    const problem = (!hasLines && needed > 1 && loneCellProblem(row, merged)) || problemIn(cells, columns);
    if (problem) problems.push(`Row ${row.number} ${problem}.`);
    else rows.push({ row: row.number, cells, values: cells.map(textOf) });
  }
  if (rows.length === 0) {
    refuseProblems(problems);
    throw new InputError(`It has no rows below its header in row ${header.row.number}.`);
  }
  if (rows.length > LIMITS.rows) throw overLimit("rows");

  for (const [at, column] of columns.entries()) {
    const cells = rows.map((row) => row.cells[at] ?? "");
    try {
      const values = readColumn(column, cells, (index) => `Row ${rows[index]?.row}`);
      for (const [index, row] of rows.entries()) row.values[at] = values[index] ?? "";
    } catch (error) {
      for (const problem of problemsOf(error)) problems.push(problem);
      // Stop here, since the next stage would look for the refused path on disk.
      if (column.type === "file") refuseProblems(problems);
    }
  }
  return { rows, leftOut };
}

/** A merged name or date applies to each of its rows, but a merged amount may be the total for all of them. */
function mergedFromAbove({ cell, top }: Merge, { type }: Column, isShared: boolean): Cell {
  const isAmount = !isBlank(cell) && (type === "number" || valueCell(cell)?.number !== undefined);
  return isAmount && !isShared
    ? {
        fault: `is merged with row ${top}, so its number would be entered twice (unmerge it, and give each row its own)`,
      }
    : cell;
}

function mergedFromLeft({ top, left }: Merge, { optional }: Column): Cell {
  return optional
    ? ""
    : { fault: `is merged into ${columnLetters(left)}${top}, and so has no value of its own` };
}

function loneCellProblem(row: Row, merged: (Merge | undefined)[]): string | undefined {
  const isAlone =
    row.cells.filter((cell) => valueCell(cell) ?? !isBlank(cell)).length === 1 &&
    !row.cells.some(isFault) &&
    !merged.some((merge) => merge && merge.top < row.number);
  return isAlone
    ? `has only "${summary(row)}" (fill in its empty cells, or if it is a note or a heading, delete it)`
    : undefined;
}

function problemIn(cells: Cell[], columns: Column[]): string | undefined {
  const isTitle = ({ name, given }: Column, at: number) =>
    given !== undefined || plainName(cells[at] ?? "") === plainName(name);
  if (columns.every(isTitle)) return "repeats the header";
  for (const [at, { name }] of columns.entries()) {
    const cell = cells[at] ?? "";
    const text = textOf(cell);
    if (isFault(cell)) return `has a cell "${name}" that ${cell.fault}`;
    if (ERROR_TEXT.test(text)) return `has a cell "${name}" that shows the error ${brief(text)}`;
    if (typeof cell === "string" && ROUNDED_TEXT.test(text))
      return `has ${text} in "${name}", which has lost digits in a spreadsheet (export it again, as text)`;
    // The guard would type the real secret in place of this placeholder.
    if (/\{\{\s*secret:/.test(text)) return `names a secret in "${name}"`;
  }
  return lengthOf(cells) > LIMITS.rowCharacters
    ? `is over the limit of ${LIMITS.rowCharacters} characters`
    : undefined;
}

export function lengthOf(cells: Cell[]): number {
  return cells.reduce((sum, cell) => sum + textOf(cell).length, 0);
}

/**
 * Normalises what may change when a file is saved on another system: Unicode form, line endings and outer whitespace.
 */
export function normalizeText(value: string): string {
  return value.normalize("NFC").replaceAll("\r\n", "\n").trim();
}
