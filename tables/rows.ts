import { InputError } from "../task/errors.js";
import { type Column, headerNames, type Wanted } from "./columns.js";
import {
  type Cell,
  findHeader,
  type Grid,
  isBlank,
  isFault,
  LIMITS,
  plainName,
  textOf,
  tooManyRows,
} from "./grid.js";
import { positionOf } from "./header.js";
import { refuseProblems } from "./problems.js";
import { readColumn } from "./types.js";

/** A row of the file. Both lists are in the order of the wanted columns. */
export interface SheetRow {
  row: number;
  cells: Cell[];
  /** The cells as their columns' types read them. */
  values: string[];
}

/** The rows below the header. Throws an `InputError` that names each bad one. */
export function sheetRowsOf(grid: Grid, wanted: Wanted): SheetRow[] {
  const { columns } = wanted;
  const top = findHeader(grid, headerNames(wanted)).index;
  const header = grid[top];
  if (!header) throw new InputError("It is empty.");
  const positions = columns.map((column) => positionOf(header, top + 1, column, wanted));
  const rows: SheetRow[] = [];
  const problems: string[] = [];

  for (const [index, all] of grid.entries()) {
    if (index <= top || all.every(isBlank)) continue;
    const cells = positions.map(
      (position, at) => (position === undefined ? columns[at]?.given : all[position]) ?? "",
    );
    const problem = all.slice(header.length).every(isBlank)
      ? problemIn(cells, columns)
      : "has more cells than the header (a separator inside a value needs quotation marks)";
    if (problem) problems.push(`Row ${index + 1} ${problem}.`);
    else rows.push({ row: index + 1, cells, values: cells.map(textOf) });
  }
  refuseProblems(problems);
  if (rows.length === 0) throw new InputError(`It has no rows below its header in row ${top + 1}.`);
  if (rows.length > LIMITS.rows) throw tooManyRows();

  for (const [at, column] of columns.entries()) {
    const cells = rows.map((row) => row.cells[at] ?? "");
    const values = readColumn(column, cells, (index) => `Row ${rows[index]?.row}`);
    for (const [index, row] of rows.entries()) row.values[at] = values[index] ?? "";
  }
  return rows;
}

function problemIn(cells: Cell[], columns: Column[]): string | undefined {
  const isTitle = ({ name, given }: Column, at: number) =>
    given !== undefined || plainName(cells[at] ?? "") === plainName(name);
  if (columns.every(isTitle)) return "repeats the header";
  for (const [at, { name }] of columns.entries()) {
    const cell = cells[at] ?? "";
    if (isFault(cell)) return `has a cell "${name}" that ${cell.fault}`;
    // The desktop would type the secret in its place.
    if (/\{\{\s*secret:/.test(textOf(cell))) return `names a secret in "${name}"`;
  }
  return lengthOf(cells) > LIMITS.rowCharacters
    ? `is over the limit of ${LIMITS.rowCharacters} characters`
    : undefined;
}

export function lengthOf(cells: Cell[]): number {
  return cells.reduce((sum, cell) => sum + textOf(cell).length, 0);
}

/** A value without what changes when a file is saved on another system. */
export function sameness(value: string): string {
  return value.normalize("NFC").replaceAll("\r\n", "\n").trim();
}
