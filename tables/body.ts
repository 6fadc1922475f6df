import { brief } from "../task/text.js";
import { cellAt, contains, type ExcelTable, type Grid, isBlank, isFault, type Row, textOf } from "./grid.js";
import type { Header } from "./header.js";
import { refuseProblems } from "./problems.js";
import { isNumber, isTotalLabel, Totals } from "./totals.js";

/** A row below the header that is not a record. */
export interface LeftOut {
  row: number;
  kind: "total" | "note";
  /** A short summary of the row's cells. */
  text: string;
}

/** Only this many are named, since a table with subtotals may have hundreds. */
const LEFT_OUT_NAMED = 5;

/** Describes the rows that were left out, in sentences for the user. */
export function describeLeftOut(leftOut: LeftOut[]): string[] {
  const named = leftOut
    .slice(-LEFT_OUT_NAMED)
    .map(({ row, kind, text }) => `Row ${row} (${text}) is a ${kind}, and is left out.`);
  const more = leftOut.length - named.length;
  return more > 0 ? [...named, `So are ${more} more above them.`] : named;
}

const ADVICE = "Delete it, or if it is a record, move it up among the others";

/**
 * The rows below the header that are records, cut down to the table's columns. A row is left out only if it cannot be a
 * record. Throws an `InputError` that names each row that is ambiguous.
 */
export function bodyOf(grid: Grid, header: Header, needed: number): { records: Row[]; leftOut: LeftOut[] } {
  const below = grid.rows.filter(({ number }) => number > header.bottom);
  const problems = below.flatMap((row) => extraCellProblem(row, header) ?? []);
  const rows = below.map((row) => cropToTable(row, header)).filter(({ cells }) => !cells.every(isBlank));
  const table = grid.tables.find((each) => contains(each, header.row.number, header.left));
  const notes = rows.splice(startOfNotes(rows, header, needed));
  const records: Row[] = [];
  const leftOut: LeftOut[] = [];
  const totals = new Totals(header.left);
  // The first record after the latest total. It is accepted only if another total follows it.
  let firstAfterTotal: Row | undefined;

  for (const [index, row] of rows.entries()) {
    const isMarked = table?.hasTotals && row.number === table.bottom;
    const verdict = isMarked ? "total" : totals.judge(row, rows.length - 1 - index);
    if (verdict === "total") {
      leftOut.push({ row: row.number, kind: "total", text: summary(row) });
      firstAfterTotal = undefined;
    } else if (verdict === "doubtful") {
      problems.push(`${describeRow(row)} looks like a total. ${ADVICE}.`);
    } else {
      const above = rows[index - 1];
      const foreign = above && whyNotInTable(row, above, records, table);
      if (foreign) problems.push(`${describeRow(row)} ${foreign}. ${ADVICE}.`);
      if (leftOut.length > 0) firstAfterTotal ??= row;
      records.push(row);
    }
  }
  if (firstAfterTotal && problems.length === 0)
    problems.push(
      `${describeRow(firstAfterTotal)} stands below the total in row ${leftOut.at(-1)?.row}. ${ADVICE}.`,
    );
  refuseProblems(problems);
  for (const row of notes) leftOut.push({ row: row.number, kind: "note", text: summary(row) });
  return { records, leftOut };
}

export function summary({ cells }: Row): string {
  return brief(
    cells
      .filter((cell) => !isBlank(cell) && !isFault(cell))
      .map(textOf)
      .join(", "),
    60,
  );
}

function describeRow(row: Row): string {
  return `Row ${row.number} (${summary(row)})`;
}

/**
 * In a CSV file, a cell beyond the header may come from an unquoted separator in a value, which has shifted the row.
 */
function extraCellProblem(row: Row, { row: header, left, right }: Header): string | undefined {
  if ((row.fields ?? 0) <= (header.fields ?? 0)) return undefined;
  const last = header.columns.findLast((column) => !isBlank(cellAt(header, column))) ?? right;
  const extra = row.cells.find((cell, index) => (row.columns[index] ?? 0) > last && !isBlank(cell));
  const isBeside = row.columns.every((column) => column < left || column > right);
  return extra === undefined || isBeside
    ? undefined
    : `Row ${row.number} has more cells than the header, with "${brief(textOf(extra))}" (a note needs a title above it, and a value with a separator needs quotation marks).`;
}

function cropToTable(row: Row, { left, right }: Header): Row {
  const isInside = (column: number) => left <= column && column <= right;
  if (row.columns.every(isInside)) return row;
  // The label of a total may be in the column to the left of the table.
  const isLabel = (column: number) => column === left - 1 && isTotalLabel(cellAt(row, column));
  const columns = row.columns.filter((column) => isInside(column) || isLabel(column));
  return { ...row, columns, cells: columns.map((column) => cellAt(row, column)) };
}

/** The index of the first note. Notes come at the end of the sheet, after an empty row or a total. */
function startOfNotes(rows: Row[], { positions }: Header, needed: number): number {
  const isNote = (row: Row) => {
    const filled = positions.filter((column) => column !== undefined && !isBlank(cellAt(row, column)));
    return filled.length < needed && readsAsNote(row);
  };
  const first = rows.findLastIndex((row) => !isNote(row)) + 1;
  const start = rows.findIndex((row, index) => {
    const above = rows[index - 1];
    return index >= first && above && (above.number < row.number - 1 || above.hasSumFormula);
  });
  return start < 0 ? rows.length : start;
}

/** Whether a row is words in a single cell, or a label with a colon and one value. */
function readsAsNote(row: Row): boolean {
  const [first = "", ...others] = row.cells.filter((cell) => !isBlank(cell));
  const text = textOf(first).trim();
  if (text.endsWith(":")) return others.length <= 1;
  return others.length === 0 && /\p{L}{2}/u.test(text) && (/\s/.test(text) || !/\d/.test(text));
}

/** Why a row after an empty one seems not to belong to the table. */
function whyNotInTable(row: Row, above: Row, records: Row[], table?: ExcelTable): string | undefined {
  if (above.number === row.number - 1) return undefined;
  if (table && row.number > table.bottom) return `stands apart below the table "${table.name}"`;
  if (records.length === 0) return undefined;
  const filled = ({ cells }: Row) => cells.filter((cell) => !isBlank(cell));
  if (filled(row).length === 1)
    return readsAsNote(row) && records.every((record) => filled(record).length > 1)
      ? "looks like a note or a heading"
      : undefined;
  const isTitle = (column: number) =>
    /\p{L}/u.test(textOf(cellAt(row, column))) && records.every((record) => isNumber(cellAt(record, column)));
  const hasDigits = row.cells.some((cell) => /\d/.test(textOf(cell)));
  if (!hasDigits && row.columns.some(isTitle)) return "looks like a note, or the header of another table";
  return readsAsNote(row) ? "looks like a note" : undefined;
}
