import { addressOf, mapReferences } from "./references.js";
import { type Cell, type Content, isEmpty, type Sheet, textOf } from "./sheet.js";
import type { Styles } from "./styles.js";
import type { Versions } from "./workbook.js";
import { element, writeXml } from "./xml.js";

/** Equal for two cells that Calc has saved with the same entry, whatever a formula's result. */
export function entryOf(cell: Content | undefined): string {
  if (!cell || isEmpty(cell)) return "";
  if (cell.formula) return `=${cell.formula.text} ${cell.formula.attributes.ref ?? ""}`;
  return cell.string ? writeXml(cell.string) : `${cell.type ?? ""} ${cell.value}`;
}

/** Calc keeps 15 digits and adds up in another order than Excel, so the last digits of a result may differ. */
const TOLERANCE = 1e-9;

export function hasSameValue(one: Content | undefined, other: Content | undefined): boolean {
  if (textOf(one) === textOf(other)) return true;
  const [x, y] = [numberIn(one), numberIn(other)];
  return Math.abs(x - y) <= TOLERANCE * Math.max(1, Math.abs(x), Math.abs(y));
}

function numberIn(cell: Content | undefined): number {
  return cell?.value && (!cell.type || cell.type === "b") ? Number(cell.value) : Number.NaN;
}

/** Gives a cell the result that Calc has for it. */
export function takeResult(sheet: Sheet, place: number, result: Content | undefined): void {
  const cell = sheet.cells.get(place);
  if (!cell || !result) return;
  // The tolerance would keep a total of billions from following a change of some cents.
  const isSame = textOf(cell) === textOf(result) || numberIn(cell).toPrecision(13) === toDigits(result);
  if (!isSame || cell.value === undefined)
    sheet.set(place, { ...cell, type: result.type, value: result.value, string: result.string });
}

const toDigits = (cell: Content) => (Number.isNaN(numberIn(cell)) ? "" : numberIn(cell).toPrecision(13));

/** What the task has done to a sheet's cells. */
export interface CellChanges {
  /** The places whose entries differ. */
  places: Set<number>;
  /** Entries have gone from one place to another, as by a sort or an inserted row. */
  hasMoved: boolean;
  lost: string[];
}

/** Carries what was entered and formatted over to the original's sheets. */
export class Cells {
  /** What the original has for each of Calc's entries, so that a cell that was moved keeps all that it had. */
  private readonly originals = new Map<string, Content>();
  /** The marks of the formulas that spill, by their text without its references. */
  private readonly spilling = new Map<string, Content["marks"]>();

  constructor(private readonly styles: Styles) {}

  /** Call it for every sheet before the first `merge`. */
  learn({ original, base }: Versions<Sheet>): void {
    for (const [place, cell] of base.cells) {
      const own = original.cells.get(place);
      this.styles.learn(original.styleAt(place), cell.style);
      if (own?.marks?.cm) this.spilling.set(shapeOf(cell), own.marks);
      if (own && !own.formula && !own.marks && !isEmpty(cell) && hasSameValue(own, cell))
        this.originals.set(entryOf(cell), own);
    }
  }

  merge({ original, base, saved }: Versions<Sheet>): CellChanges {
    const changes: CellChanges = { places: new Set(), hasMoved: false, lost: [] };
    for (const place of new Set([...base.cells.keys(), ...saved.cells.keys()])) {
      const [own, before, now] = [original.cells.get(place), base.cells.get(place), saved.cells.get(place)];
      const styles = {
        original: original.styleAt(place),
        base: base.styleAt(place),
        saved: saved.styleAt(place),
      };
      const style = this.styles.merge(styles);
      if (entryOf(before) !== entryOf(now)) {
        changes.places.add(place);
        if (own?.marks?.vm)
          changes.lost.push(`the picture or linked data in ${original.name}!${addressOf(place)}`);
        original.set(place, { ...this.contentOf(now), style });
        continue;
      }
      if (style !== styles.original) original.set(place, { ...own, style });
      if (own?.formula) takeResult(original, place, now);
    }
    const entries = (sheet: Sheet) =>
      [...changes.places].map((place) => entryOf(sheet.cells.get(place))).filter(Boolean);
    const [gone, come] = [entries(base), new Set(entries(saved))];
    changes.hasMoved = gone.filter((entry) => come.has(entry)).length > gone.length / 2;
    return changes;
  }

  private contentOf(cell: Cell | undefined): Content {
    const known = this.originals.get(entryOf(cell));
    if (known || !cell?.formula) return known ?? cell ?? {};
    const { text, attributes } = cell.formula;
    const formula = { ...element("f", attributes.t ? { ...attributes, aca: undefined } : {}), text };
    return {
      ...cell,
      formula,
      marks: attributes.t === "array" ? this.spilling.get(shapeOf(cell)) : undefined,
    };
  }
}

const shapeOf = ({ formula }: Content) =>
  mapReferences(formula?.text ?? "", () => "").replace(/('[^']+'|\w+)!/g, "");
