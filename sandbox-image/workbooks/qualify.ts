import { contains, parseRange } from "./references.js";
import type { Cell, Sheet } from "./sheet.js";
import type { Workbook } from "./workbook.js";

/** Text in quotes, or a table's columns in brackets with the name before them. Digits alone stand for another workbook. */
const COLUMNS = /"(?:[^"]|"")*"|([\p{L}\d_.]*)\[(?!\d+\])(?:[^[\]]|\[[^\]]*\])*\]/gu;

/**
 * Inside a table, a formula may name a column without the table, as in `SUBTOTAL(109,[Net])`. Calc cannot calculate
 * that. Gives each such cell as it reads with the table's name.
 */
export function qualifiedCells(book: Workbook): [Sheet, place: number, Cell][] {
  return book.sheets.flatMap((sheet) =>
    book.tablesOf(sheet).flatMap(({ attributes: { ref = "", displayName } }) => {
      const range = parseRange(ref);
      return sheet.formulas.flatMap(([place, cell, before]): [Sheet, number, Cell][] => {
        if (!cell.formula || !contains(range, place)) return [];
        const text = before.replace(COLUMNS, (whole, name) => (name === "" ? displayName + whole : whole));
        return text === before ? [] : [[sheet, place, { ...cell, formula: { ...cell.formula, text } }]];
      });
    }),
  );
}

/** For a copy that Calc is to calculate. Returns whether anything has changed. */
export function qualify(book: Workbook): boolean {
  const cells = qualifiedCells(book);
  for (const [sheet, place, cell] of cells) sheet.set(place, cell);
  return cells.length > 0;
}
