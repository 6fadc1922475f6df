import { type CellObject, read, type WorkSheet } from "@e965/xlsx";
import { type Cell, type Grid, GridBuilder } from "../grid.js";
import { columnOf, errorCell, NOT_CALCULATED, numberCell, rowOf, sumsCellsAbove } from "./cells.js";
import type { Sheet } from "./sheet.js";

/** The sheets of an XLS, XLSB or ODS file, or of Excel 2003's XML. */
export function otherSheets(bytes: Buffer): Sheet[] {
  const { SheetNames, Sheets, Workbook } = read(bytes, { cellHTML: false, cellNF: true });
  return SheetNames.map((name, index) => ({
    name,
    hidden: Boolean(Workbook?.Sheets?.[index]?.Hidden),
    async read(rows = Number.POSITIVE_INFINITY) {
      const sheet = Sheets[name];
      if (!sheet) throw new Error(`The sheet "${name}" is damaged.`);
      return gridOf(sheet, Workbook?.WBProps?.date1904 === true, rows);
    },
  }));
}

function gridOf(sheet: WorkSheet, from1904: boolean, rows: number): Grid {
  const builder = new GridBuilder();
  const places = Object.keys(sheet)
    .filter((address) => !address.startsWith("!"))
    .map((address) => ({ address, row: rowOf(address), column: columnOf(address) }))
    .sort((a, b) => a.row - b.row || a.column - b.column);
  for (const { address, row, column } of places) {
    if (builder.grid.rows.length > rows) break;
    const cell: CellObject = sheet[address];
    const added = builder.add(row, column, cellOf(cell, from1904));
    if (added && cell.f && sumsCellsAbove(cell.f, row, column)) added.hasSumFormula = true;
  }
  const merges = (sheet["!merges"] ?? []).map(({ s, e }) => ({
    top: s.r + 1,
    bottom: e.r + 1,
    left: s.c,
    right: e.c,
  }));
  return { ...builder.grid, merges };
}

function cellOf({ t: type, v: value, w: text, f: formula, z: pattern }: CellObject, from1904: boolean): Cell {
  if (formula && (type === "z" || value === undefined)) return NOT_CALCULATED;
  if (type === "e") return errorCell(text ?? "");
  if (type === "z") return "";
  if (typeof value !== "number") return text ?? String(value ?? "");
  return numberCell(value, String(pattern ?? "General"), from1904);
}
