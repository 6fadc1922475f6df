import { Cells, takeResult } from "./cells.js";
import { mergeFeatures } from "./features.js";
import { Growth } from "./growth.js";
import { mergeColumns, mergeOutlineLevels, mergeRows } from "./layout.js";
import { mergePivots } from "./pivots.js";
import { qualifiedCells, qualify } from "./qualify.js";
import { parseRange, placeOf, span } from "./references.js";
import type { Sheet } from "./sheet.js";
import { mergeSheetList } from "./sheets.js";
import { Styles } from "./styles.js";
import { mergeTables } from "./tables.js";
import { inventoryOf, mergeWhole } from "./whole.js";
import { type Versions, Workbook } from "./workbook.js";

/** Has Calc load a workbook, calculate all of it and save it. */
export type Calculate = (workbook: Uint8Array) => Promise<Uint8Array>;

export interface Merged {
  bytes: Uint8Array;
  /** What could not be kept, in words. */
  lost: string[];
}

/** Makes in the original the changes that a task has made in Calc, and leaves all else as it is. */
export async function merge(books: Versions<Workbook>, calculate: Calculate): Promise<Merged> {
  const { original: book } = books;
  const before = inventoryOf(book);
  // Calc cannot read some formulas, and may load a stored error as 0. The results in its window are then wrong.
  const isMisread =
    qualifiedCells(book).length > 0 ||
    book.sheets.some(({ formulas }) => formulas.some(([, { type }]) => type === "e"));
  const growths = book.sheets.flatMap((sheet) =>
    book.tablesOf(sheet).map((table) => new Growth(book, sheet, table)),
  );
  const styles = new Styles(books);
  const cells = new Cells(styles);
  const versions = mergeSheetList(books);
  for (const sheets of versions) cells.learn(sheets);

  const lost: string[] = [];
  const changed = new Map<Sheet, { places: Set<number>; saved: Sheet }>();
  // A sheet that is only a chart has nothing that Calc could change.
  for (const sheets of versions.filter(({ original }) => original.root.name === "worksheet")) {
    const partOf = (side: keyof Versions<Sheet>) => ({
      book: books[side],
      path: sheets[side].path,
      root: sheets[side].root,
    });
    const parts = { original: partOf("original"), base: partOf("base"), saved: partOf("saved") };
    const changes = cells.merge(sheets);
    mergeRows(sheets, styles);
    mergeColumns(sheets, styles);
    mergeOutlineLevels(sheets);
    mergeTables(parts, sheets, styles);
    mergePivots(parts);
    lost.push(...changes.lost, ...mergeFeatures(parts, sheets, changes.hasMoved, styles));
    changed.set(sheets.original, { places: changes.places, saved: sheets.saved });
  }

  const grown = growths.filter((growth) => {
    const changes = changed.get(growth.sheet);
    return (
      changes &&
      book.tablesOf(growth.sheet).includes(growth.table) &&
      growth.apply(changes.places, changes.saved, styles)
    );
  });
  for (const sheet of book.sheets)
    for (const cell of sheet.cells.values()) cell.style = cell.newStyle?.() ?? cell.style;
  const entries = [...changed.values()].flatMap(({ places, saved }) =>
    [...places].map((place) => saved.cells.get(place)),
  );
  const entered = entries.length > 0 ? entries.flatMap((cell) => cell?.formula?.text ?? []) : undefined;
  lost.push(...mergeWhole(books, before, entered, styles));

  const hasFormulas = book.sheets.some(({ formulas }) => formulas.length > 0);
  const needsResults = (grown.length > 0 && hasFormulas) || isMisread;
  return { bytes: needsResults ? await recalculated(book.save(), calculate) : book.save(), lost };
}

/** Gives each formula the result that Calc calculates for it in a copy. */
async function recalculated(bytes: Uint8Array, calculate: Calculate): Promise<Uint8Array> {
  const read = new Workbook(bytes);
  const isAltered = qualify(read);
  const results = new Workbook(await calculate(isAltered ? read.save() : bytes));
  const book = isAltered ? new Workbook(bytes) : read;
  for (const [index, sheet] of book.sheets.entries()) {
    const source = results.sheets[index];
    for (const [place, { formula }] of sheet.formulas) {
      const { t, ref = "" } = formula?.attributes ?? {};
      const { top, left, bottom, right } = parseRange(ref);
      const places =
        t === "array"
          ? span(top, bottom).flatMap((row) => span(left, right).map((column) => placeOf(row, column)))
          : [place];
      for (const each of places) takeResult(sheet, each, source?.cells.get(each));
    }
  }
  return book.save();
}
