import { entryOf } from "./cells.js";
import { adopt, discard, mergeSetting, type Part, partAt } from "./parts.js";
import { parseRange, placeOf, type Range, writeRange } from "./references.js";
import { SHEET_ORDER, type Sheet, textOf } from "./sheet.js";
import type { Styles } from "./styles.js";
import { each, linkIdOf, type Versions } from "./workbook.js";
import { all, element, ensure, first, remove, type XmlElement } from "./xml.js";

const ORDER = ["autoFilter", "sortState", "tableColumns", "tableStyleInfo", "extLst"];

export const rangeOf = ({ attributes }: XmlElement) => parseRange(attributes.ref ?? "");

/** A table without its header and its totals. */
export function bodyOf(table: XmlElement): Range {
  const { headerRowCount = 1, totalsRowCount = 0 } = table.attributes;
  const range = rangeOf(table);
  return { ...range, top: range.top + Number(headerRowCount), bottom: range.bottom - Number(totalsRowCount) };
}

export function setRange(table: XmlElement, range: Range): void {
  table.attributes.ref = writeRange(range);
  const filter = first(table, "autoFilter");
  if (filter) filter.attributes.ref = writeRange({ ...range, bottom: bodyOf(table).bottom });
}

/** Gives the original's tables the ranges and columns that the task has left them with. */
export function mergeTables(parts: Versions<Part>, sheets: Versions<Sheet>, styles: Styles): void {
  const tables = each(parts, ({ book, path, root }) =>
    all(root, "tableParts", "tablePart").flatMap((entry) => {
      const target = book.package.link(path, linkIdOf(entry))?.path;
      return target ? { entry, ...partAt(book, target) } : [];
    }),
  );
  const nameOf = ({ root }: Part) => root.attributes.displayName;
  // A table that has been renamed is still where it was.
  const find = <T extends Part>(list: T[], like: Part) =>
    list.find((table) => nameOf(table) === nameOf(like)) ??
    list.find(({ root }) => root.attributes.ref === like.root.attributes.ref);
  const gone = tables.base.filter((table) => !find(tables.saved, table));
  const come = tables.saved.filter((table) => !find(tables.base, table));
  if (gone.length + come.length > 0) {
    const list = ensure(parts.original.root, "tableParts", SHEET_ORDER);
    for (const table of gone) discard(parts.original, list, find(tables.original, table)?.entry);
    for (const { entry } of come) list.children.push(adopt(parts.saved, entry, parts.original, styles));
    list.attributes.count = String(list.children.length);
    if (list.children.length === 0) remove(parts.original.root, list);
  }

  for (const original of tables.original) {
    const base = find(tables.base, original);
    const saved = base && find(tables.saved, base);
    if (base && saved) mergeTable({ original, base, saved }, sheets, styles);
  }
}

function mergeTable(parts: Versions<Part>, sheets: Versions<Sheet>, styles: Styles): void {
  const tables = each(parts, ({ root }) => root);
  const { original, base, saved } = tables;
  const columnsBefore = all(original, "tableColumns", "tableColumn");
  for (const name of ["name", "displayName", "totalsRowCount"])
    if (base.attributes[name] !== saved.attributes[name]) original.attributes[name] = saved.attributes[name];
  mergeSetting(parts, tables, "autoFilter", ORDER, styles);
  if (base.attributes.ref !== saved.attributes.ref) {
    setRange(original, rangeOf(saved));
    remove(original, first(original, "sortState"));
  }

  const names = each(tables, (table) =>
    all(table, "tableColumns", "tableColumn").map(({ attributes }) => attributes.name),
  );
  const bodies = each(tables, bodyOf);
  let lastId = Math.max(0, ...columnsBefore.map(({ attributes }) => Number(attributes.id)));
  const columns = names.saved.map((name, index) => {
    const isRenamed = names.base.length === names.saved.length && !names.saved.includes(names.base[index]);
    const from = names.base.includes(name) || !isRenamed ? names.base.indexOf(name) : index;
    const column = columnsBefore[from] ?? element("tableColumn", { id: String(++lastId) });
    const [left, leftBefore] = [bodies.saved.left + index, bodies.base.left + from];
    if (name !== names.base[from]) {
      column.attributes.name = name;
      // Excel takes a header for damage unless it is the column's name, as text.
      const header = bodies.saved.top - 1;
      if (header >= rangeOf(saved).top) nameHeader(sheets.original, header, left, name ?? "");
    }
    const calculated = first(column, "calculatedColumnFormula");
    const hasChanged = (edge: "top" | "bottom") =>
      entryOf(sheets.base.at(bodies.base[edge], leftBefore)) !==
      entryOf(sheets.saved.at(bodies.saved[edge], left));
    const formula = sheets.saved.at(bodies.saved.top, left)?.formula;
    if (calculated && formula && hasChanged("top") && hasChanged("bottom")) calculated.text = formula.text;
    return column;
  });
  const list = ensure(original, "tableColumns", ORDER);
  list.children = columns;
  list.attributes.count = String(columns.length);
}

function nameHeader(sheet: Sheet, row: number, column: number, name: string): void {
  const [cell, place] = [sheet.at(row, column), placeOf(row, column)];
  if (cell?.string && textOf(cell) === name) return;
  sheet.set(place, {
    style: sheet.styleAt(place),
    string: element("si", {}, [{ ...element("t"), text: name }]),
  });
}
