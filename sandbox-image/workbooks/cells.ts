import { addressOf, mapReferences } from "./references.js";
import { type Cell, type Content, isEmpty, type Sheet, textOf } from "./sheet.js";
import type { Styles } from "./styles.js";
import type { Versions } from "./workbook.js";
import { element, writeXml, type XmlElement } from "./xml.js";

/** Equal for two cells that Calc has saved with the same entry, whatever a formula's result. */
export function entryOf(cell: Content | undefined): string {
  if (!cell || isEmpty(cell)) return "";
  if (cell.formula) return `=${cell.formula.text} ${cell.formula.attributes.ref ?? ""}`;
  return cell.string ? writeXml(cell.string) : `${cell.type ?? ""} ${cell.value}`;
}

/** Calc adds up in another order than Excel, so the last digits of a result may differ. */
const TOLERANCE = 1e-9;
/** Calc saves 15 digits. */
const ROUNDING = 1e-13;

/** One error is as good as another, since Calc has other kinds of them. */
export function hasSameValue(
  one: Content | undefined,
  other: Content | undefined,
  tolerance = TOLERANCE,
): boolean {
  if (textOf(one) === textOf(other) || (one?.type === "e" && other?.type === "e")) return true;
  const [x, y] = [numberIn(one), numberIn(other)];
  return Math.abs(x - y) <= tolerance * Math.max(1, Math.abs(x), Math.abs(y));
}

function numberIn(cell: Content | undefined): number {
  return cell?.value && (!cell.type || cell.type === "b") ? Number(cell.value) : Number.NaN;
}

/** Gives a cell the result that Calc has for it. */
export function takeResult(sheet: Sheet, place: number, result: Content | undefined): void {
  const cell = sheet.cells.get(place);
  if (cell && result && !hasSameValue(cell, result, ROUNDING))
    sheet.set(place, { ...cell, type: result.type, value: result.value, string: result.string });
}

/** What the task has done to a sheet's cells. */
export interface CellChanges {
  /** The places whose entries differ. */
  places: Set<number>;
  /** Rows or columns have been inserted or deleted. */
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
      if (!own || own.marks || isEmpty(cell)) continue;
      if (own.formula ? isSameAnywhere(own.formula) : hasSameValue(own, cell))
        this.originals.set(entryOf(cell), own);
    }
  }

  merge({ original, base, saved }: Versions<Sheet>): CellChanges {
    const changes: Omit<CellChanges, "hasMoved"> = { places: new Set(), lost: [] };
    for (const place of new Set([...base.cells.keys(), ...saved.cells.keys()])) {
      const [own, before, now] = [original.cells.get(place), base.cells.get(place), saved.cells.get(place)];
      const styles = {
        original: original.styleAt(place),
        base: base.styleAt(place),
        saved: saved.styleAt(place),
      };
      const isRestyled = !this.styles.isUnchanged(styles.base, styles.saved);
      const style = {
        style: styles.original,
        newStyle: isRestyled ? () => this.styles.merge(styles) : undefined,
      };
      if (entryOf(before) !== entryOf(now)) {
        changes.places.add(place);
        if (own?.marks?.vm)
          changes.lost.push(`the picture or linked data in ${original.name}!${addressOf(place)}`);
        original.set(place, { ...this.contentOf(now), ...style });
        continue;
      }
      if (isRestyled) original.set(place, { ...own, ...style });
      if (own?.formula) takeResult(original, place, now);
    }
    return { ...changes, hasMoved: hasShifted(base, saved, changes.places) };
  }

  private contentOf(cell: Cell | undefined): Content {
    const known = this.originals.get(entryOf(cell));
    if (known?.formula) return { ...cell, formula: known.formula };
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

const isSameAnywhere = ({ text, attributes }: XmlElement) =>
  !attributes.t && mapReferences(text, () => "") === text;

const shapeOf = ({ formula }: Content) =>
  mapReferences(formula?.text ?? "", () => "").replace(/('[^']+'|\w+)!/g, "");

/** Whether many entries have gone the same way. A sort scatters them, and moves nothing that is tied to a cell. */
function hasShifted(base: Sheet, saved: Sheet, places: Set<number>): boolean {
  const placesIn = ({ cells }: Sheet) => {
    const found = new Map<string, number>();
    for (const place of places) {
      const entry = entryOf(cells.get(place));
      // Only an entry that is there once shows where it has gone.
      if (entry) found.set(entry, found.has(entry) ? Number.NaN : place);
    }
    return found;
  };
  const now = placesIn(saved);
  const steps = [...placesIn(base)]
    .map(([entry, place]) => Number(now.get(entry)) - place)
    .filter(Number.isFinite);
  const counts = new Map<number, number>();
  for (const step of steps) counts.set(step, (counts.get(step) ?? 0) + 1);
  return [...counts.values()].some((count) => count >= Math.max(2, steps.length / 4));
}
