import { outlineOf, partAt } from "./parts.js";
import {
  addressOf,
  joinRanges,
  mapReferences,
  overlaps,
  parseRange,
  placeOf,
  type Range,
  rowOf,
  shiftFormula,
  span,
} from "./references.js";
import { type Cell, isEmpty, type Sheet, textOf } from "./sheet.js";
import type { Styles } from "./styles.js";
import { bodyOf, rangeOf, setRange } from "./tables.js";
import type { Workbook } from "./workbook.js";
import { all, element, first, isTrue, type XmlElement } from "./xml.js";

/** How far below a table its notes are looked for. */
const ROWS_OF_NOTES = 20;

const AGGREGATE = /\b(SUM|SUMIFS?|SUMPRODUCT|SUBTOTAL|AGGREGATE|AVERAGE|COUNTA?|COUNTIFS?|MIN|MAX|MEDIAN)\(/;

/** Does for one table what Excel does when rows are entered directly below it. Calc leaves such rows outside. */
export class Growth {
  private readonly bodyBefore: Range;
  private readonly formats: Map<string | undefined, number>;
  /** What stood below the table. It stays outside, also when inserted rows have moved it. */
  private readonly notes: Set<string>;

  /** Make it before the merge. */
  constructor(
    private readonly book: Workbook,
    readonly sheet: Sheet,
    readonly table: XmlElement,
  ) {
    this.bodyBefore = bodyOf(table);
    const { bottom } = rangeOf(table);
    this.notes = new Set(span(bottom + 1, bottom + ROWS_OF_NOTES).map((row) => this.textsIn(row)));
    const styleOf = (index: number) =>
      sheet.styleAt(placeOf(this.bodyBefore.bottom, this.bodyBefore.left + index));
    this.formats = new Map(this.columns.map(({ attributes }, index) => [attributes.id, styleOf(index)]));
  }

  /** `changed` are the places where the task has made entries. Returns whether any cell has to be calculated. */
  apply(changed: Set<number>, saved: Sheet, styles: Styles): boolean {
    const { table } = this;
    const [range, body] = [rangeOf(table), bodyOf(table)];
    let count = 0;
    while (this.isNewRecord(range.bottom + count + 1, changed)) count++;

    const height = ({ top, bottom }: Range) => bottom - top;
    // These have come in by an inserted row or a wider range, and Calc has not filled them either.
    const entered = height(body) > height(this.bodyBefore) ? span(body.top, body.bottom) : [];
    const inside = entered.filter((row) => this.placesIn(row).some((place) => changed.has(place)));
    for (const row of [
      ...inside.filter((each) => each > this.bodyBefore.bottom && !this.hasOwnFormat(each)),
      ...span(range.bottom + 1, range.bottom + count),
    ])
      this.format(row, saved, styles);

    if (count > 0) {
      this.followGrowth(range, body, count);
      if (range.bottom > body.bottom) this.moveTotalsDown(range.bottom, count);
      setRange(table, { ...range, bottom: range.bottom + count });
    }
    const filled = [...inside, ...span(body.bottom + 1, body.bottom + count)].filter((row) => this.fill(row));
    return count > 0 || filled.length > 0;
  }

  private get columns(): XmlElement[] {
    return all(this.table, "tableColumns", "tableColumn");
  }

  private placesIn(row: number): number[] {
    const { left, right } = rangeOf(this.table);
    return span(left, right).map((column) => placeOf(row, column));
  }

  private textsIn(row: number): string {
    const cells = this.placesIn(row).map((place) => this.sheet.cells.get(place));
    return cells.flatMap((cell) => (isEmpty(cell) ? [] : cell?.formula ? "=" : textOf(cell))).join("\t");
  }

  private hasOwnFormat(row: number): boolean {
    return this.placesIn(row).some((place) => this.sheet.cells.get(place)?.formula);
  }

  private isNewRecord(row: number, changed: Set<number>): boolean {
    const { book, sheet, table } = this;
    const line = { ...rangeOf(table), top: row, bottom: row };
    const others = [...book.tablesOf(sheet), ...all(sheet.root, "mergeCells", "mergeCell")];
    return (
      this.placesIn(row).some((place) => changed.has(place) && !isEmpty(sheet.cells.get(place))) &&
      !this.notes.has(this.textsIn(row)) &&
      !others.some((other) => overlaps(rangeOf(other), line)) &&
      !this.columns.some((column, index) => this.isTotal(column, row, line.left + index))
    );
  }

  /** A sum of the column above it would be counted twice inside the table, or refer to itself. */
  private isTotal(column: XmlElement, row: number, left: number): boolean {
    const text = this.sheet.at(row, left)?.formula?.text ?? "";
    if (!AGGREGATE.test(text) || first(column, "calculatedColumnFormula")?.text === text) return false;
    let readsAbove = text.includes(`${this.table.attributes.displayName}[`) && !text.includes("#This Row");
    mapReferences(text, (area, sheet) => {
      const { top, bottom, ...sides } = parseRange(area);
      // A running total reads its own row too.
      readsAbove ||= !sheet && top < bottom && bottom < row && sides.left <= rangeOf(this.table).right;
      return area;
    });
    return readsAbove && !AGGREGATE.test(this.sheet.at(this.bodyBefore.bottom, left)?.formula?.text ?? "");
  }

  private format(row: number, saved: Sheet, styles: Styles): void {
    for (const [index, place] of this.placesIn(row).entries()) {
      const column = this.formats.get(this.columns[index]?.attributes.id);
      if (column === undefined) continue;
      const cell = this.sheet.cells.get(place);
      const style = styles.inColumn(column, saved.styleAt(place));
      if (cell ?? style) this.sheet.set(place, { ...cell, style, newStyle: undefined });
    }
  }

  /** Gives a row's empty cells the formulas of their calculated columns. Returns whether there were any. */
  private fill(row: number): boolean {
    const filled = this.placesIn(row).filter((place, index) => {
      const calculated = first(this.columns[index], "calculatedColumnFormula");
      if (!calculated || !isEmpty(this.sheet.cells.get(place))) return false;
      // It is written as it reads in the table's first row.
      const text = shiftFormula(calculated.text, row - bodyOf(this.table).top);
      const attributes = isTrue(calculated.attributes.array) ? { t: "array", ref: addressOf(place) } : {};
      this.sheet.set(place, {
        style: this.sheet.styleAt(place),
        formula: { ...element("f", attributes), text },
      });
      return true;
    });
    return filled.length > 0;
  }

  private moveTotalsDown(totals: number, count: number): void {
    const rows = span(totals, totals + count).map((row) =>
      this.placesIn(row).map((place) => this.sheet.cells.get(place)),
    );
    for (const [offset, cells] of [...rows.slice(1), ...rows.slice(0, 1)].entries())
      for (const [index, place] of this.placesIn(totals + offset).entries())
        this.sheet.set(place, cells[index]);
  }

  /** A range over all of a column's records grows with them, and a reference to a cell that moves follows it. */
  private followGrowth(range: Range, body: Range, count: number): void {
    const { book, sheet } = this;
    const hasTotals = range.bottom > body.bottom;
    const movedRow = (row: number) => {
      if (!hasTotals || row < range.bottom || row > range.bottom + count) return row;
      return row === range.bottom ? row + count : row - 1;
    };
    const follow = (text: string, home?: Sheet, isInBody = false) =>
      mapReferences(text, (area, name) => {
        const { top, left, bottom, right } = parseRange(area);
        if ((name ?? home?.name) !== sheet.name || left < range.left || right > range.right) return area;
        const isWhole =
          area.includes(":") &&
          range.top <= top &&
          top <= body.top &&
          bottom >= body.bottom &&
          bottom <= range.bottom;
        // In the last record, a running total reads the whole column too, but only by chance.
        if (isWhole && (!isInBody || /\$\d+$/.test(area)))
          return area.replace(/\d+$/, String(bottom + count));
        return top === bottom ? area.replace(/\d+/g, String(movedRow(top))) : area;
      });

    const references = [
      ...all(book.root, "definedNames"),
      ...book.tablesOf(sheet).flatMap((table) => all(table, "tableColumns")),
    ];
    for (const node of references.flatMap(({ children }) =>
      children.flatMap((child) => [child, ...child.children]),
    ))
      if (node.text) node.text = follow(node.text);
    for (const path of book.package.targets(book.path, "pivotCacheDefinition"))
      for (const { attributes } of all(partAt(book, path).root, "cacheSource", "worksheetSource"))
        if (attributes.ref && attributes.sheet === sheet.name) attributes.ref = follow(attributes.ref, sheet);
    for (const other of book.sheets) {
      for (const [place, cell, before] of other.formulas) {
        const text = follow(
          before,
          other,
          other === sheet && rowOf(place) >= body.top && rowOf(place) <= body.bottom,
        );
        if (text !== before) other.set(place, withFormula(cell, text));
      }
      const features = other.root.children.filter(({ name }) => FOLLOWERS.includes(name));
      for (const node of features)
        for (const reference of outlineOf({ book, path: other.path, root: other.root }, node).references) {
          const text = follow(reference.text, other);
          // A paste has cut the new rows out of a validation's range, which is now whole again.
          if (text !== reference.text) reference.set(reference.kind === "sqref" ? joinRanges(text) : text);
        }
    }
  }
}

const FOLLOWERS = ["conditionalFormatting", "dataValidations", "drawing", "extLst"];

function withFormula(cell: Cell, text: string): Cell {
  return { ...cell, formula: { ...element("f", cell.formula?.attributes), text } };
}
