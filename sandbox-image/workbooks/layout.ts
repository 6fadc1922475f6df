import { span } from "./references.js";
import { SHEET_ORDER, type Sheet } from "./sheet.js";
import type { Styles } from "./styles.js";
import { each, type Versions } from "./workbook.js";
import { type Attributes, all, element, ensure, first, isTrue, remove } from "./xml.js";

const OUTLINE = ["hidden", "outlineLevel", "collapsed"];

/** Calc writes out what is the default, and leaves out a row or a column that has nothing else. */
const stated = (value: string | undefined) => (value === "false" || value === "0" ? undefined : value);

function changesTo(base: Attributes, saved: Attributes): Attributes {
  const changed = OUTLINE.filter((name) => stated(base[name]) !== stated(saved[name]));
  return Object.fromEntries(changed.map((name) => [name, stated(saved[name])]));
}

/** The format of a whole row or column, where the task has changed it. */
function styleOf(styles: Styles, lines: Versions<Attributes>, name: string): string | undefined {
  const versions = each(lines, (line) => Number(line[name] ?? 0));
  return styles.isUnchanged(versions.base, versions.saved) ? undefined : String(styles.merge(versions));
}

/** The heights, formats and outline of rows. A height that Calc has worked out itself is left to Excel. */
export function mergeRows({ original, base, saved }: Versions<Sheet>, styles: Styles): void {
  const heightOf = ({ ht, customHeight }: Attributes) => (isTrue(customHeight) ? ht : undefined);
  for (const row of new Set([...base.rows.keys(), ...saved.rows.keys()])) {
    const rows = {
      original: original.rows.get(row) ?? {},
      base: base.rows.get(row) ?? {},
      saved: saved.rows.get(row) ?? {},
    };
    const changes = changesTo(rows.base, rows.saved);
    const [ht, s] = [heightOf(rows.saved), styleOf(styles, rows, "s")];
    if (ht !== heightOf(rows.base)) Object.assign(changes, { ht, customHeight: ht && "1" });
    if (s) Object.assign(changes, { s: stated(s), customFormat: stated(s) && "1" });
    if (Object.keys(changes).length > 0) original.setRow(row, { ...rows.original, ...changes });
  }
}

/** Excel shows the buttons of as many levels of grouped rows and columns as the sheet says that it has. */
export function mergeOutlineLevels(sheets: Versions<Sheet>): void {
  for (const name of ["outlineLevelRow", "outlineLevelCol"]) {
    const { base, saved } = each(sheets, ({ root }) =>
      stated(first(root, "sheetFormatPr")?.attributes[name]),
    );
    if (base === saved) continue;
    const format = ensure(sheets.original.root, "sheetFormatPr", SHEET_ORDER);
    format.attributes = { defaultRowHeight: "15", ...format.attributes, [name]: saved };
  }
}

/** The widths, formats and outline of columns. */
export function mergeColumns({ original, base, saved }: Versions<Sheet>, styles: Styles): void {
  const runs = [original, base, saved].flatMap(({ root }) => all(root, "cols", "col"));
  const edges = runs.flatMap(({ attributes: { min, max } }) => [Number(min), Number(max) + 1]);
  const starts = [...new Set(edges)].sort((one, other) => one - other);
  const widthIn = (sheet: Sheet, column: number) =>
    sheet.column(column)?.attributes.width ?? first(sheet.root, "sheetFormatPr")?.attributes.defaultColWidth;

  let isChanged = false;
  const merged = span(1, starts.length - 1).flatMap((index) => {
    const [min = 1, next = 1] = starts.slice(index - 1);
    const of = (sheet: Sheet) => sheet.column(min)?.attributes ?? {};
    const columns = { original: of(original), base: of(base), saved: of(saved) };
    const changes = changesTo(columns.base, columns.saved);
    const [width, style] = [widthIn(saved, min), styleOf(styles, columns, "style")];
    // Calc rounds a column's own width, and not the default.
    if (!(Math.abs(Number(width) - Number(widthIn(base, min))) < 0.02))
      Object.assign(changes, { width, customWidth: "1" });
    if (style) changes.style = style;
    const differs = Object.keys(changes).length > 0;
    isChanged ||= differs;
    if (!differs && !original.column(min)) return [];
    return element("col", {
      width,
      ...columns.original,
      ...changes,
      min: String(min),
      max: String(next - 1),
    });
  });
  if (!isChanged) return;
  if (merged.length > 0) ensure(original.root, "cols", SHEET_ORDER).children = merged;
  else remove(original.root, first(original.root, "cols"));
}
