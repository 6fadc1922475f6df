import type { Names } from "./names.js";
import type { readGrid } from "./table.js";

export interface DataTable {
  headings: string[];
  rowCount: number;
  /** The rows that hold the headings. */
  headers: Element[];
  /** The rows that are worth showing, counted from 1. */
  rows: { element: Element; number: number; cells: string[] }[];
}

/** A list of records as a look-up would read it. Undefined for any other element, such as a table for layout. */
export function readDataTable(element: Element, names: Names, read: typeof readGrid): DataTable | undefined {
  const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
  const HEADING = "thead *, th:not([scope=row]), [role=columnheader]";
  const FIELD = "select, textarea, input:not([type=hidden], [type=checkbox], [type=radio])";
  const FIRST_ROWS = 5;
  /** The last rows are considered too, since the row for entering a new line and the pager come last. */
  const LAST_ROWS = 3;
  if (!element.matches(TABLE) || element.matches("[role=presentation], [role=none]")) return undefined;

  const cellsOf = (row: Element) =>
    row instanceof HTMLTableRowElement
      ? [...row.cells]
      : [...row.querySelectorAll("[role$=cell], [role$=header]")];
  const all = [...element.querySelectorAll("tr, [role=row]")].filter((row) => {
    const outer = row.closest(TABLE)?.parentElement?.closest("td, [role=cell], [role=gridcell]");
    return !(outer && element.contains(outer)) && row.checkVisibility();
  });
  const isHeader = (row: Element) =>
    cellsOf(row).length > 0 && cellsOf(row).every((one) => one.matches(HEADING));
  const stated = all.filter(isHeader);
  const headers = stated.length > 0 ? stated : all.slice(0, 1);
  const body = all.filter((row) => !headers.includes(row));
  const width = headers.reduce((most, row) => Math.max(most, cellsOf(row).length), 0);
  if (width < 2 && !(stated.length > 0 && element.querySelector("thead") && !element.querySelector(FIELD)))
    return undefined;
  // A table without heading cells counts as a list only if its first row has short texts and most other rows have the
  // same width.
  if (stated.length === 0) {
    const isPlain = (row: Element) =>
      !row.querySelector(`${FIELD}, table, button`) &&
      cellsOf(row).every((cell) => names.textOf(cell).length < 40 && !names.textOf(cell).endsWith(":"));
    const regular = body.filter((row) => cellsOf(row).length === width).length;
    const named = headers.flatMap(cellsOf).filter((cell) => names.textOf(cell) !== "").length;
    if (named < 3 || !headers.every(isPlain) || regular === 0 || regular < body.length / 2) return undefined;
  }

  const grid = read([element]);
  const isShown = (row: Element, at: number) =>
    at < FIRST_ROWS || (at >= body.length - LAST_ROWS && row.querySelector(`${FIELD}, table`) !== null);
  return {
    headings: grid.headings,
    rowCount: grid.rows.length,
    headers,
    rows: body.flatMap((row, at) =>
      isShown(row, at) ? { element: row, number: at + 1, cells: grid.rows[at] ?? [] } : [],
    ),
  };
}
