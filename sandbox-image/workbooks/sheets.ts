import { entryOf } from "./cells.js";
import { isEmpty, type Sheet } from "./sheet.js";
import { linkIdOf, type Versions, WORKBOOK_ORDER, type Workbook } from "./workbook.js";
import { all, element, ensure, first, remove, type XmlElement } from "./xml.js";

/** The share of a sheet's entries that another has in the same places. */
function likeness(one: Sheet, other: Sheet): number {
  const filled = [...one.cells].filter(([, cell]) => !isEmpty(cell));
  const same = filled.filter(([place, cell]) => entryOf(cell) === entryOf(other.cells.get(place)));
  return same.length / Math.max(1, filled.length);
}

/** For each saved sheet, the one of the base that it stems from. */
function ancestors({ base, saved }: Versions<Workbook>): Map<Sheet, Sheet> {
  const found = new Map<Sheet, Sheet>();
  const free = new Set(base.sheets);
  const tests: ((before: Sheet, now: Sheet) => boolean)[] = [
    (before, now) => before.name === now.name,
    (before, now) => likeness(before, now) > 0.5,
    // A sheet may be renamed and sorted at once.
    (before, now) => base.sheets.indexOf(before) === saved.sheets.indexOf(now),
  ];
  for (const isAncestor of tests)
    for (const now of saved.sheets.filter((sheet) => !found.has(sheet))) {
      const before = [...free].find((sheet) => isAncestor(sheet, now));
      if (before && free.delete(before)) found.set(now, before);
    }
  return found;
}

/** Adds, removes, renames, orders and hides the original's sheets as the task has. Returns each sheet's versions. */
export function mergeSheetList(books: Versions<Workbook>): Versions<Sheet>[] {
  const { original, base, saved } = books;
  const [stems, orderBefore] = [ancestors(books), [...original.sheets]];
  // Calc changes a name that it does not like, so the order says which sheet is which.
  if (base.sheets.length !== orderBefore.length) throw new Error("Calc does not load all of its sheets.");

  const versions = saved.sheets.map((now) => {
    const stem = stems.get(now);
    const own = (stem && orderBefore[base.sheets.indexOf(stem)]) ?? original.addSheet(now.name);
    return { original: own, base: stem ?? base.addSheet(""), saved: now };
  });
  const entries = versions.flatMap((sheets) => {
    const entry = original.entryOf(sheets.original);
    const { name } = sheets.saved.name === sheets.base.name ? sheets.original : sheets.saved;
    const { state = "visible" } = saved.entryOf(sheets.saved)?.attributes ?? {};
    const { state: stateBefore = "visible" } = base.entryOf(sheets.base)?.attributes ?? {};
    sheets.original.name = name;
    Object.assign(entry?.attributes ?? {}, state === stateBefore ? { name } : { name, state });
    return entry ?? [];
  });
  const list = ensure(original.root, "sheets", WORKBOOK_ORDER);
  for (const entry of list.children)
    if (!entries.includes(entry)) original.package.unlink(original.path, linkIdOf(entry));
  list.children = entries;
  original.sheets = versions.map((sheets) => sheets.original);

  mergeNames(books, versions, orderBefore);
  keepActiveSheet(original, orderBefore, saved);
  return versions;
}

/** A workbook opens at the sheet that it opened at before, unless that is gone or hidden. */
function keepActiveSheet(book: Workbook, orderBefore: Sheet[], saved: Workbook): void {
  const viewOf = ({ root }: Workbook) => first(root, "bookViews", "workbookView")?.attributes ?? {};
  const [view, before] = [viewOf(book), Number(viewOf(book).activeTab ?? 0)];
  const kept = book.sheets.findIndex(
    (sheet) =>
      sheet === orderBefore[before] && (book.entryOf(sheet)?.attributes.state ?? "visible") === "visible",
  );
  if (kept === before) return;
  const active = kept < 0 ? Number(viewOf(saved).activeTab ?? 0) : kept;
  Object.assign(view, { activeTab: String(active), firstSheet: undefined });
  for (const [index, { root }] of book.sheets.entries())
    for (const { attributes } of all(root, "sheetViews", "sheetView"))
      attributes.tabSelected = index === active ? "1" : undefined;
}

/** A name that belongs to one sheet knows it by its place in the list. */
function mergeNames(
  { original, base, saved }: Versions<Workbook>,
  versions: Versions<Sheet>[],
  orderBefore: Sheet[],
): void {
  const keyOf = (
    { attributes: { name = "", localSheetId } }: XmlElement,
    order: Sheet[],
    side: keyof Versions<Sheet>,
  ) => {
    const index =
      localSheetId && versions.findIndex((sheets) => sheets[side] === order[Number(localSheetId)]);
    return { key: `${index ?? ""}!${name.toLowerCase()}`, index };
  };
  const namesOf = ({ root, sheets }: Workbook, side: "base" | "saved") =>
    new Map(all(root, "definedNames", "definedName").map((node) => [keyOf(node, sheets, side).key, node]));
  const [before, now] = [namesOf(base, "base"), namesOf(saved, "saved")];

  const own = new Set<string>();
  const kept = all(original.root, "definedNames", "definedName").filter((node) => {
    const { key, index } = keyOf(node, orderBefore, "original");
    own.add(key);
    if (index !== undefined) node.attributes.localSheetId = String(index);
    if (before.get(key)?.text !== now.get(key)?.text) node.text = now.get(key)?.text ?? "";
    return index !== -1 && (now.has(key) || !before.has(key));
  });
  const added = [...now]
    .filter(([key, { text }]) => !own.has(key) && before.get(key)?.text !== text)
    .map(([, { attributes, text }]) => {
      const { name, localSheetId, hidden } = attributes;
      return { ...element("definedName", { name, localSheetId, hidden }), text };
    });
  if (kept.length + added.length > 0)
    ensure(original.root, "definedNames", WORKBOOK_ORDER).children = [...kept, ...added];
  else if (own.size > 0) remove(original.root, first(original.root, "definedNames"));
}
