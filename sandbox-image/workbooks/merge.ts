import { Cells, takeResult } from "./cells.js";
import { mergeFeatures } from "./features.js";
import { Growth } from "./growth.js";
import { mergeColumns, mergeRows } from "./layout.js";
import { mergeSetting } from "./parts.js";
import { cachesInUse, listPivotCaches, mergePivots } from "./pivots.js";
import { qualifiedCells, qualify } from "./qualify.js";
import { parseRange, placeOf, span } from "./references.js";
import type { Sheet } from "./sheet.js";
import { mergeSheetList } from "./sheets.js";
import { Styles } from "./styles.js";
import { mergeTables } from "./tables.js";
import { each, type Versions, WORKBOOK_ORDER, Workbook } from "./workbook.js";
import { ensure } from "./xml.js";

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
  const before = inventory(book);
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
    mergeTables(parts, sheets, styles);
    mergePivots(parts);
    lost.push(...changes.lost, ...mergeFeatures(parts, sheets, changes.hasMoved, styles));
    changed.set(sheets.original, { places: changes.places, saved: sheets.saved });
  }
  const parts = each(books, (version) => ({ book: version, path: version.path, root: version.root }));
  mergeSetting(
    parts,
    each(books, ({ root }) => root),
    "workbookProtection",
    WORKBOOK_ORDER,
    styles,
  );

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
  lost.push(
    ...tidy(
      books,
      before,
      [...changed.values()].some(({ places }) => places.size > 0),
    ),
  );

  const hasFormulas = book.sheets.some(({ formulas }) => formulas.length > 0);
  const needsResults = (grown.length > 0 && hasFormulas) || isMisread;
  return { bytes: needsResults ? await recalculated(book.save(), calculate) : book.save(), lost };
}

function inventory(book: Workbook) {
  return {
    sheets: book.sheets.map(({ path, name }) => `${path} ${name}`),
    tables: book.sheets.flatMap((sheet) => book.tablesOf(sheet)),
    pivots: cachesInUse(book),
  };
}

/** Sees to what belongs to the workbook as a whole. Returns what cannot be kept. */
function tidy(
  { original: book, saved }: Versions<Workbook>,
  before: ReturnType<typeof inventory>,
  hasNewEntries: boolean,
): string[] {
  const [zip, now] = [book.package, inventory(book)];
  listPivotCaches(
    book,
    before.pivots.map(({ cache }) => cache),
  );
  let lastId = Math.max(0, ...before.tables.map(({ attributes }) => Number(attributes.id)));
  for (const table of now.tables) if (!before.tables.includes(table)) table.attributes.id = String(++lastId);

  const unlink = (kind: string) => {
    for (const { id } of zip.links(book.path, kind)) zip.unlink(book.path, id);
  };
  // Excel makes the order of calculation anew, but takes one that names a cell without a formula for damage.
  if (hasNewEntries || before.sheets.join() !== now.sheets.join()) unlink("calcChain");
  // In Calc, a formula's spill keeps its size. Excel gives it the right one when it calculates.
  if (hasNewEntries && zip.links(book.path, "sheetMetadata").length > 0)
    ensure(book.root, "calcPr", WORKBOOK_ORDER).attributes.fullCalcOnLoad = "1";

  // The file may have been saved as another type, such as one without macros.
  const ContentType = saved.package.contentType(saved.path);
  Object.assign(zip.override(book.path)?.attributes ?? {}, { ContentType });
  if (!ContentType?.includes("macroEnabled")) unlink("vbaProject");

  const lost: string[] = [];
  const hasLostSource =
    before.tables.some((table) => !now.tables.includes(table)) ||
    before.pivots.some(({ pivot }) => !now.pivots.some((other) => other.pivot === pivot));
  if (hasLostSource && ["slicerCache", "timelineCache"].some((kind) => zip.links(book.path, kind).length > 0))
    lost.push("the slicers or timelines, since a table or pivot table was removed or replaced");
  const linksIn = (version: Workbook) => version.package.links(version.path, "externalLink").length;
  if (linksIn(saved) > linksIn(book)) lost.push("a new link to another workbook");
  return lost;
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
