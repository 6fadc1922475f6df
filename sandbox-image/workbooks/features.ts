import { type List, mergeList } from "./lists.js";
import { mergeNotes } from "./notes.js";
import { mergeSetting, outlineOf, type Part, partAt } from "./parts.js";
import { parseRange, rowOf, writeRange } from "./references.js";
import { isEmpty, SHEET_ORDER, type Sheet } from "./sheet.js";
import type { Styles } from "./styles.js";
import { each, linkIdOf, type Versions } from "./workbook.js";
import { all, descendants, element, ensure, first, insert, localName } from "./xml.js";

const SETTINGS =
  `sheetPr sheetProtection protectedRanges autoFilter sortState printOptions pageMargins pageSetup
  headerFooter rowBreaks colBreaks`.split(/\s+/);

const extension = (...path: string[]) => ["extLst", "ext", ...path];
const onSheet = (noun: string, ...paths: string[][]): List => ({ noun, paths, order: SHEET_ORDER });
const VALIDATION = ["dataValidations", "dataValidation"];
const LISTS = [
  onSheet("merged range", ["mergeCells", "mergeCell"]),
  onSheet("link", ["hyperlinks", "hyperlink"]),
  onSheet("validation", VALIDATION, extension(...VALIDATION)),
  onSheet(
    "conditional format",
    ["conditionalFormatting"],
    extension("conditionalFormattings", "conditionalFormatting"),
  ),
  onSheet("sparkline", extension("sparklineGroups", "sparklineGroup")),
];
const DRAWINGS: List = {
  noun: "chart or drawing",
  paths: [["twoCellAnchor"], ["oneCellAnchor"], ["absoluteAnchor"], ["AlternateContent"]],
  order: [],
};

/** What cannot be made to follow its cells, by the kind of its link. */
const FIXED: Record<string, string> = {
  ctrlProp: "the form controls",
  control: "the ActiveX controls",
  oleObject: "the embedded objects",
};

/** What depends on the parts that hold a sheet's notes. */
const WITH_NOTES = { ...FIXED, threadedComment: "the comment threads" };

/** Merges all that a sheet has beside its cells and tables. Returns what cannot be kept, in words. */
export function mergeFeatures(
  parts: Versions<Part>,
  sheets: Versions<Sheet>,
  hasMoved: boolean,
  styles: Styles,
): string[] {
  const roots = each(parts, ({ root }) => root);
  for (const name of SETTINGS) mergeSetting(parts, roots, name, SHEET_ORDER, styles);
  mergeView(parts, styles);
  uncutValidations(parts, sheets);
  const unknown = [
    ...LISTS.flatMap((list) => mergeList(parts, list, styles)),
    ...mergeDrawings(parts, styles),
  ];
  const hasNewNotes = mergeNotes(parts, styles);

  const { book, path } = parts.original;
  const linked = (nouns: Record<string, string>) => [
    ...new Set(book.package.links(path).flatMap(({ kind }) => nouns[kind] ?? [])),
  ];
  const where = `on the sheet ${sheets.original.name}`;
  return [
    ...(hasMoved ? [...unknown, ...linked(FIXED)] : []).map(
      (what) => `${what} ${where}, whose cells were moved`,
    ),
    ...(hasNewNotes ? linked(WITH_NOTES) : []).map((what) => `${what} ${where}, whose notes were changed`),
  ];
}

/** Frozen panes, the zoom and the like. Where the cursor was left is no change. */
function mergeView(parts: Versions<Part>, styles: Styles): void {
  const views = each(parts, ({ root }) => first(root, "sheetViews", "sheetView"));
  const stated = (name: string, { attributes } = element("")) => attributes[name] ?? VIEW_DEFAULTS[name];
  const changed = Object.keys(VIEW_DEFAULTS).filter(
    (name) => stated(name, views.base) !== stated(name, views.saved),
  );
  // Before version 7.5, Calc without a window forgets frozen panes. So the original's count too.
  const split = (view = element("")) =>
    ["xSplit", "ySplit"].map((name) => Number(first(view, "pane")?.attributes[name] ?? 0)).join();
  const hasNewPanes =
    split(views.saved) !== split(views.base) && split(views.saved) !== split(views.original);
  if (changed.length === 0 && !hasNewPanes) return;

  const list = ensure(parts.original.root, "sheetViews", SHEET_ORDER);
  const view = views.original ?? insert(list, element("sheetView", { workbookViewId: "0" }), []);
  for (const name of changed) view.attributes[name] = stated(name, views.saved);
  if (!hasNewPanes) return;
  view.children = [];
  mergeSetting(parts, { ...views, original: view, base: undefined }, "pane", [], styles);
}

const VIEW_DEFAULTS: Record<string, string> = {
  showFormulas: "false",
  showGridLines: "true",
  showRowColHeaders: "true",
  showZeros: "true",
  rightToLeft: "false",
  zoomScale: "100",
};

/** Calc ends a validation this many rows below a sheet's last entry. */
const ROWS_AFTER_LAST_ENTRY = 1000;

/** Gives a validation that Calc has cut short its end again, so that new rows do not pass for a change to it. */
function uncutValidations(parts: Versions<Part>, sheets: Versions<Sheet>): void {
  const rangesOf = (part: Part) =>
    [...all(part.root, ...VALIDATION), ...all(part.root, ...extension(...VALIDATION))].flatMap((node) => {
      const { shape, references } = outlineOf(part, node);
      return references.filter(({ kind }) => kind === "sqref").map((reference) => ({ shape, reference }));
    });
  const whole = rangesOf(parts.original).flatMap(({ reference }) =>
    reference.text.split(" ").map(parseRange),
  );
  const ends = new Map<string, number>();
  for (const side of ["base", "saved"] as const) {
    let last = 0;
    for (const [place, cell] of sheets[side].cells) if (!isEmpty(cell)) last = rowOf(place);
    for (const { shape, reference } of rangesOf(parts[side])) {
      const uncut = (text: string) => {
        const range = parseRange(text);
        const own = whole.filter(({ left, right }) => left <= range.right && range.left <= right);
        if (side === "base")
          ends.set(shape, Math.max(ends.get(shape) ?? 0, ...own.map(({ bottom }) => bottom)));
        const bottom = ends.get(shape) ?? 0;
        return range.bottom >= last + ROWS_AFTER_LAST_ENTRY && bottom > range.bottom
          ? writeRange({ ...range, bottom })
          : text;
      };
      reference.set(reference.text.replace(/\S+/g, uncut));
    }
  }
}

function mergeDrawings(parts: Versions<Part>, styles: Styles): string[] {
  const drawingOf = ({ book, path, root }: Part) => {
    const target = book.package.link(path, linkIdOf(first(root, "drawing")))?.path;
    return target ? partAt(book, target) : { book, path: "", root: element("") };
  };
  const drawings = each(parts, drawingOf);
  if (!drawings.original.path) {
    // All that the task has drawn is new.
    mergeSetting(
      parts,
      each(parts, ({ root }) => root),
      "drawing",
      SHEET_ORDER,
      styles,
    );
    return [];
  }
  const unknown = mergeList(drawings, DRAWINGS, styles);
  const shapes = descendants(drawings.original.root).filter((node) => localName(node) === "cNvPr");
  const before = new Set<string | undefined>();
  let next = Math.max(0, ...shapes.map(({ attributes }) => Number(attributes.id)));
  // Calc numbers its shapes anew, so one of them may have the id of one of the original's.
  for (const { attributes } of shapes) {
    if (before.has(attributes.id) && attributes.name) attributes.id = String(++next);
    before.add(attributes.id);
  }
  return unknown;
}
