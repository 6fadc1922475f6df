import { didYouMean, InputError } from "../task/errors.js";
import { brief } from "../task/text.js";
import { type Column, headerNames, type Wanted } from "./columns.js";
import {
  type Cell,
  cellAt,
  contains,
  type Grid,
  HEADER_ROWS,
  isBlank,
  plainName,
  type Row,
  textOf,
} from "./grid.js";
import { withCell } from "./merges.js";

export class UnknownColumn extends InputError {
  constructor(
    message: string,
    /** Where a routine or a look-up names the column. */
    readonly place?: string,
  ) {
    super(message);
  }
}

export interface Header {
  row: Row;
  /** The header's last row. It is below `row` if the header's cells are merged downwards. */
  bottom: number;
  /** The position of each wanted column. It is undefined only if `--input` gives the column's value. */
  positions: (number | undefined)[];
  /** The table's first and last column. Anything beyond a column without a title is a note or another table. */
  left: number;
  right: number;
}

/** The first of the top rows that holds the most of `names`, and how many it holds. */
export function findHeader({ rows, merges }: Grid, names: string[]): { row?: Row; found: number } {
  const top = rows.slice(0, HEADER_ROWS).filter((row) => !row.cells.every(isBlank));
  const end = top.at(-1)?.number ?? 0;
  const tall = merges
    .filter((range) => range.top < Math.min(range.bottom, end))
    .map((range) => withCell(top, range));
  const candidates = top.map((row) => {
    // In a header of two rows, a title without subtitles is merged over both.
    const titles = new Map(row.columns.map((column, index) => [column, row.cells[index] ?? ""]));
    for (const merge of tall) if (contains(merge, row.number, merge.left)) titles.set(merge.left, merge.cell);
    const columns = [...titles.keys()].sort((a, b) => a - b);
    const cells = columns.map((column) => titles.get(column) ?? "");
    return { row: { ...row, columns, cells }, found: countNames(cells, names) };
  });
  return candidates.toSorted((a, b) => b.found - a.found)[0] ?? { found: 0 };
}

function countNames(cells: Cell[], names: string[]): number {
  const titles = new Set(cells.map(plainName));
  return names.filter((name) => titles.has(plainName(name))).length;
}

/** Throws an `InputError` unless the grid has a header with each wanted column, once. */
export function headerOf(grid: Grid, wanted: Wanted): Header {
  const names = headerNames(wanted);
  const { row, found } = findHeader(grid, names);
  if (!row) throw new InputError("It is empty.");
  if (found < names.length) refuseTransposed(grid, names);
  const positions = wanted.columns.map((column) => positionOf(row, column, wanted));
  const used = positions.filter((position) => position !== undefined);

  const merges = grid.merges.filter(({ top, bottom }) => top <= row.number && row.number <= bottom);
  const isTitled = (column: number) =>
    !isBlank(cellAt(row, column)) || merges.some((range) => contains(range, row.number, column));
  let [left, right] = [Math.min(...used), Math.max(...used)];
  while (isTitled(left - 1)) left--;
  while (isTitled(right + 1)) right++;

  const own = merges.filter((range) => range.left >= left && range.right <= right);
  const bottom = Math.max(row.number, ...own.map((range) => range.bottom));
  const group = own.find(
    (range) => range.bottom < bottom && range.left < range.right && used.includes(range.left),
  );
  if (group) {
    throw new InputError(
      `"${brief(textOf(cellAt(row, group.left)))}" in row ${row.number} is the title of several columns. Name one by its own title in row ${group.bottom + 1}.`,
    );
  }
  return { row, bottom, positions, left, right };
}

function refuseTransposed({ rows }: Grid, names: string[]): void {
  const firsts = rows.slice(0, HEADER_ROWS).map(({ cells }) => cells[0] ?? "");
  if (names.length > 1 && countNames(firsts, names) === names.length) {
    throw new InputError(
      "Its titles stand below each other. Transpose it, so that they are one row and each record is another.",
    );
  }
}

function positionOf(header: Row, column: Column, wanted: Wanted): number | undefined {
  const { name, given, place } = column;
  const [position, second] = header.columns.filter(
    (_, index) => plainName(header.cells[index] ?? "") === plainName(name),
  );
  if (second !== undefined)
    throw new InputError(`Its header in row ${header.number} has two columns "${name}".`);
  if (position !== undefined || given !== undefined) return position;

  const titles = header.cells.map(textOf).filter((title) => !isBlank(title));
  const taken = wanted.columns.map((other) => plainName(other.name));
  const spare = titles.filter((title) => !taken.includes(plainName(title)));
  // For a name from the goal, only unused titles are suggested. A routine often repeats the goal's columns, so for its
  // names all titles are.
  const near = place === undefined && wanted.inputs.includes(name) ? spare : titles;
  throw new UnknownColumn(
    `Its header in row ${header.number} (${brief(titles.join(", "), 200)}) has no column "${name}".${didYouMean(name, near)} ${adviceFor(column, wanted)}`,
    place,
  );
}

function adviceFor(column: Column, { inputs, key }: Wanted): string {
  if (inputs.includes(column.name))
    return `Name a column so, or give all rows one value with --input ${column.name}=…`;
  if (key.includes(column)) return "--key takes a column's name, as does table.key.";
  return `table.${column.inLine ? "lines" : "types"} takes the names of columns.`;
}
