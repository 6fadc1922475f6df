// What belongs to a workbook as a whole, and is merged after its sheets.
import { posix } from "node:path";
import { mergeSetting, type Part, partAt } from "./parts.js";
import { cachesInUse, listPivotCaches } from "./pivots.js";
import type { Styles } from "./styles.js";
import { each, linkIdOf, type Versions, WORKBOOK_ORDER, type Workbook } from "./workbook.js";
import { all, ensure } from "./xml.js";

const SETTINGS = ["workbookPr", "workbookProtection", "calcPr"];
const PROPERTIES = ["title", "subject", "keywords", "description"];

/** The kinds of link whose parts are merged, or that Calc writes whatever a task has done. */
const MERGED =
  /^(worksheet|styles|sharedStrings|sheetMetadata|theme|table|drawing|comments|vmlDrawing|hyperlink|pivotTable|pivotCacheDefinition|vbaProject)$/;
const NOUNS: Record<string, string> = {
  externalLink: "link to another workbook",
  ctrlProp: "form control",
  revisionHeaders: "record of changes",
};

export function propertiesOf(book: Workbook): Part | undefined {
  const [path] = book.package.targets("", "core-properties");
  return path === undefined ? undefined : partAt(book, path);
}

export type Inventory = ReturnType<typeof inventoryOf>;

export function inventoryOf(book: Workbook) {
  return {
    sheets: book.sheets.map(({ path, name }) => `${path} ${name}`),
    tables: book.sheets.flatMap((sheet) => book.tablesOf(sheet)),
    pivots: cachesInUse(book),
  };
}

/** `entered` are the formulas that were taken from Calc, if any entry has changed. Returns what cannot be kept. */
export function mergeWhole(
  books: Versions<Workbook>,
  before: Inventory,
  entered: string[] | undefined,
  styles: Styles,
): string[] {
  const { original: book, saved } = books;
  const [zip, now] = [book.package, inventoryOf(book)];
  const merge = (parts: Versions<Part>, name: string, order: string[]) =>
    mergeSetting(
      parts,
      each(parts, ({ root }) => root),
      name,
      order,
      styles,
    );
  for (const name of SETTINGS)
    merge(
      each(books, (version) => ({ book: version, path: version.path, root: version.root })),
      name,
      WORKBOOK_ORDER,
    );
  const { original, base, saved: described } = each(books, propertiesOf);
  if (original && base && described)
    for (const name of PROPERTIES) merge({ original, base, saved: described }, name, []);

  listPivotCaches(
    book,
    before.pivots.map(({ cache }) => cache),
  );
  let lastId = Math.max(0, ...before.tables.map(({ attributes }) => Number(attributes.id)));
  for (const table of now.tables) if (!before.tables.includes(table)) table.attributes.id = String(++lastId);

  const has = (kind: string) => zip.links(book.path, kind).length > 0;
  const unlink = (kind: string) => {
    for (const { id } of zip.links(book.path, kind)) zip.unlink(book.path, id);
  };
  // Excel makes the order of calculation anew, but takes one that names a cell without a formula for damage.
  if (entered || before.sheets.join() !== now.sheets.join()) unlink("calcChain");
  // In Calc, a formula's spill keeps its size. Excel gives it the right one when it calculates.
  if (entered && has("sheetMetadata"))
    ensure(book.root, "calcPr", WORKBOOK_ORDER).attributes.fullCalcOnLoad = "1";

  // The file may have been saved as another type, such as one without macros.
  const ContentType = saved.package.contentType(saved.path);
  Object.assign(zip.override(book.path)?.attributes ?? {}, { ContentType });
  if (!ContentType?.includes("macroEnabled")) unlink("vbaProject");

  const lost = additions(books).map((kind) => `a new ${NOUNS[kind] ?? kind}`);
  const hasLostSource =
    before.tables.some((table) => !now.tables.includes(table)) ||
    before.pivots.some(({ pivot }) => !now.pivots.some((other) => other.pivot === pivot));
  if (hasLostSource && (has("slicerCache") || has("timelineCache")))
    lost.push("the slicers or timelines, since a table or pivot table was removed or replaced");
  // A formula knows another workbook by its place in a list.
  if (
    entered?.some((formula) => /\[\d+\]/.test(formula)) &&
    otherWorkbooks(book).join() !== otherWorkbooks(saved).join()
  )
    lost.push("the new or moved formulas that read other workbooks");
  return lost;
}

/** The kinds of part that the task has added and that no merge carries over. */
function additions(books: Versions<Workbook>): string[] {
  const { base, saved } = each(books, ({ package: zip, path, sheets }) =>
    [path, ...sheets.map((sheet) => sheet.path)].flatMap((from) => zip.links(from).map(({ kind }) => kind)),
  );
  const count = (kinds: string[], kind: string) => kinds.filter((other) => other === kind).length;
  return [...new Set(saved)].filter((kind) => !MERGED.test(kind) && count(saved, kind) > count(base, kind));
}

function otherWorkbooks({ package: zip, path, root }: Workbook): string[] {
  return all(root, "externalReferences", "externalReference").map((entry) => {
    const target = zip.links(zip.link(path, linkIdOf(entry))?.path ?? "")[0]?.node.attributes.Target ?? "";
    return posix.basename(target.replaceAll("\\", "/"));
  });
}
