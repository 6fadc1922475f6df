import { addressOf, columnOf, parseRange, placeOf, rowOf, shiftFormula } from "./references.js";
import { type Attributes, all, element, first, parseXml, writeXml, type XmlElement } from "./xml.js";

/** The children of a worksheet, in the order of the schema (ECMA-376, part 1, CT_Worksheet). */
export const SHEET_ORDER =
  `sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection
  protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr
  conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks
  customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture
  oleObjects controls AlternateContent webPublishItems tableParts extLst`.split(/\s+/);

/** A cell without its format. For a formula, `type` and `value` are those of its result. */
export interface Content {
  type?: string;
  value?: string;
  /** In place of `value`, a shared string. */
  string?: XmlElement;
  /** With its whole text, also where it is shared. */
  formula?: XmlElement;
  /** What ties it to the workbook's metadata: `cm` for a formula that spills, and `vm` for a picture or the like. */
  marks?: Attributes;
}

export interface Cell extends Content {
  style: number;
  /** Adds the format that the task has given it to the workbook. Not called where a table's column formats it instead. */
  newStyle?: () => number;
}

export function isEmpty(cell: Content | undefined): boolean {
  return !cell?.formula && !cell?.string && !cell?.value;
}

export function textOf(cell: Content | undefined): string {
  if (!cell?.string) return cell?.value ?? "";
  return [...all(cell.string, "t"), ...all(cell.string, "r", "t")].map(({ text }) => text).join("");
}

/** One sheet, with its cells by their places. */
export class Sheet {
  readonly root: XmlElement;
  readonly cells = new Map<number, Cell>();
  readonly rows = new Map<number, Attributes>();
  /** The formulas that are stored once for several cells, by their index. One that is changed must leave this. */
  private readonly shared = new Map<string, { place: number; text: string }>();
  private readonly asRead: string;
  private hasNewRows = false;
  private lastRow = 0;

  constructor(
    public name: string,
    readonly path: string,
    xml: string,
    strings: XmlElement[],
  ) {
    this.root = parseXml(xml, (row) => this.readRow(row, strings));
    this.asRead = writeXml(this.root);
  }

  get isChanged(): boolean {
    return this.hasNewRows || writeXml(this.root) !== this.asRead;
  }

  get formulas(): [place: number, cell: Cell, text: string][] {
    return [...this.cells].flatMap(([place, cell]) =>
      cell.formula ? [[place, cell, cell.formula.text]] : [],
    );
  }

  at(row: number, column: number): Cell | undefined {
    return this.cells.get(placeOf(row, column));
  }

  set(place: number, cell: Cell | undefined): void {
    const before = this.cells.get(place)?.formula;
    if (before !== cell?.formula)
      for (const formula of [before, cell?.formula]) this.shared.delete(formula?.attributes.si ?? "");
    if (cell) this.cells.set(place, cell);
    else this.cells.delete(place);
    this.hasNewRows = true;
  }

  setRow(row: number, attributes: Attributes): void {
    this.rows.set(row, attributes);
    this.hasNewRows = true;
  }

  column(number: number): XmlElement | undefined {
    const covers = ({ attributes: { min, max } }: XmlElement) =>
      Number(min) <= number && number <= Number(max);
    return first(this.root, "cols")?.children.find(covers);
  }

  /** A place without a cell has the format of its row or its column. */
  styleAt(place: number): number {
    const style = this.cells.get(place)?.style;
    return (
      style ?? Number(this.rows.get(rowOf(place))?.s ?? this.column(columnOf(place))?.attributes.style ?? 0)
    );
  }

  /** `indexOf` gives a string's place among the shared ones. */
  write(indexOf: (string: XmlElement) => number): string {
    const cells = [...this.cells].sort(([one], [other]) => one - other);
    const inRows = new Map([...this.rows.keys()].map((row) => [row, ""]));
    for (const [place, cell] of cells)
      inRows.set(rowOf(place), (inRows.get(rowOf(place)) ?? "") + this.writeCell(place, cell, indexOf));
    const rows = [...inRows]
      .sort(([one], [other]) => one - other)
      .map(([row, xml]) =>
        writeXml(element("row", { r: String(row), ...this.rows.get(row), spans: undefined }), () => xml),
      );

    const [dimension, start, end] = [first(this.root, "dimension"), cells[0]?.[0], cells.at(-1)?.[0]];
    if (dimension && start !== undefined && end !== undefined) {
      const columns = [...new Set(cells.map(([place]) => columnOf(place)))];
      const corners = [
        placeOf(rowOf(start), Math.min(...columns)),
        placeOf(rowOf(end), Math.max(...columns)),
      ];
      dimension.attributes.ref = [...new Set(corners)].map(addressOf).join(":");
    }
    return writeXml(this.root, ({ name }) => (name === "sheetData" ? rows.join("") : undefined));
  }

  private readRow({ attributes, children }: XmlElement, strings: XmlElement[]): void {
    this.lastRow = Number(attributes.r ?? this.lastRow + 1);
    this.rows.set(this.lastRow, attributes);
    let column = 0;
    for (const node of children.filter(({ name }) => name === "c")) {
      const { r, s, t: type, cm, vm } = node.attributes;
      column = r ? parseRange(r).left : column + 1;
      const place = placeOf(this.lastRow, column);
      const cell: Cell = { style: Number(s ?? 0) };
      for (const child of node.children) {
        if (child.name === "f") cell.formula = this.readFormula(place, child);
        else if (child.name === "is") cell.string = element("si", {}, child.children);
        else if (child.name === "v" && type === "s") cell.string = strings[Number(child.text)];
        else if (child.name === "v")
          Object.assign(cell, { type: type === "n" ? undefined : type, value: child.text });
      }
      if (cm ?? vm) cell.marks = { cm, vm };
      this.cells.set(place, cell);
    }
  }

  private readFormula(place: number, formula: XmlElement): XmlElement {
    const { si } = formula.attributes;
    if (si === undefined) return formula;
    if (formula.text) this.shared.set(si, { place, text: formula.text });
    const model = this.shared.get(si);
    if (!model || formula.text) return formula;
    const [rows, columns] = [rowOf(place) - rowOf(model.place), columnOf(place) - columnOf(model.place)];
    return { ...formula, text: shiftFormula(model.text, rows, columns) };
  }

  private writeCell(place: number, cell: Cell, indexOf: (string: XmlElement) => number): string {
    const { style, string, formula, marks } = cell;
    const [t, value] = string ? ["s", String(indexOf(string))] : [cell.type, cell.value];
    const children = value === undefined ? [] : [{ ...element("v"), text: value }];
    if (formula) children.unshift(this.stored(place, formula));
    return writeXml(
      element("c", { r: addressOf(place), s: style ? String(style) : undefined, t, ...marks }, children),
    );
  }

  private stored(place: number, formula: XmlElement): XmlElement {
    const { si } = formula.attributes;
    if (si === undefined) return formula;
    const model = this.shared.get(si);
    if (!model) return { ...formula, attributes: {} };
    return model.place === place ? formula : { ...formula, text: "" };
  }
}
