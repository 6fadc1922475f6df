import { type Cell, cellAt, isBlank, isFault, type Row, textOf, valueCell } from "./grid.js";
import { numberSpellings } from "./numbers.js";

const WORD = [
  "(?:sub|grand|sous)?[ -]?totals?|sum|total (?:général|general|geral)|totale|(?:sub|eind)?totaal|suma|soma|summa|totalt|i alt|razem",
  "(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|gesamtbetrag|(?:gesamt|teil)?ergebnis|итого|合計|合计|总计",
].join("|");
const LABEL = new RegExp(`^(?:${WORD}) ?:?$`, "iu");
/** Matches labels such as `Total EUR` and `Acme Total`, but also names such as `Total Fitness`. */
const IN_LABEL = new RegExp(`^(?:${WORD})(?![\\p{L}\\d])|\\s(?:${WORD}) ?:?$`, "iu");

/** A sum may be off by a cent, since it or its amounts were rounded. */
const TOLERANCE = 0.0101;

/** A total may have its tax, a gross amount or an average below it. */
const FOOTER_ROWS = 4;

const SPELLINGS = numberSpellings();

export function isTotalLabel(cell: Cell): boolean {
  return LABEL.test(textOf(cell).trim());
}

/** The cell's number in each format, since the column's format is not known yet. NaN for a format that does not fit. */
function readings(cell: Cell): number[] {
  const stored = valueCell(cell)?.number;
  return SPELLINGS.map(({ read }) => stored ?? Number(read(textOf(cell))));
}

export function isNumber(cell: Cell): boolean {
  return !readings(cell).every(Number.isNaN);
}

/** `total`: the row is certainly a total. `doubtful`: it looks like one, but may be a record. */
type Verdict = "total" | "doubtful" | "record";

/** Tells a table's totals from its records. It must be given the rows in order. */
export class Totals {
  private readonly records: Row[] = [];
  /** How many records there are above the latest total. */
  private recordsAboveTotal = 0;
  /** Prefix sums of the records, by column and for each number format. They are computed on demand. */
  private readonly sums = new Map<number, number[][]>();

  /** `left` is the table's first column. */
  constructor(private readonly left: number) {}

  judge(row: Row, rowsBelow: number): Verdict {
    const verdict = this.records.length > 0 ? this.verdictOn(row, rowsBelow) : "record";
    if (verdict === "record") this.records.push(row);
    else this.recordsAboveTotal = this.records.length;
    return verdict;
  }

  private verdictOn(row: Row, rowsBelow: number): Verdict {
    const { cells, columns, hasSumFormula } = row;
    const hasLabel = cells.some((cell) => IN_LABEL.test(textOf(cell).trim()));
    if (!hasLabel && !hasSumFormula && rowsBelow > 0) return "record";
    const words = cells.filter((cell) => !isBlank(cell) && !isFault(cell) && !isNumber(cell));
    if (hasSumFormula) return words.length <= 1 ? "total" : "doubtful";

    const numbers = columns.filter((column) => isNumber(cellAt(row, column)));
    const sums = numbers.filter((column) => this.isSum(cellAt(row, column), column));
    const addsUp = sums.length > 0 && sums.length === numbers.length;
    if (!hasLabel) {
      const isBare = words.length === 0 && columns[0] !== this.left;
      return isBare && addsUp && this.records.length > 1 ? "doubtful" : "record";
    }
    const isLabelled = isTotalLabel(cells.find((cell) => !isBlank(cell)) ?? "");
    if (isLabelled && words.length === 1 && addsUp) return "total";
    // Total is also the name of a supplier, but then the row has other words, such as a date.
    const others = words.filter((cell) => !isTotalLabel(cell) && /[\p{L}\d]/u.test(textOf(cell)));
    if (isLabelled && rowsBelow < FOOTER_ROWS && others.length === 0) return "doubtful";
    return sums.length > 0 && (others.length <= 1 || isLabelled) ? "doubtful" : "record";
  }

  /** Whether the cell is the sum of all records above it, or of those since the latest total. */
  private isSum(cell: Cell, column: number): boolean {
    const sums = this.sums.get(column) ?? [SPELLINGS.map(() => 0)];
    this.sums.set(column, sums);
    for (const record of this.records.slice(sums.length - 1)) {
      const before = sums.at(-1) ?? [];
      sums.push(readings(cellAt(record, column)).map((number, at) => (before[at] ?? 0) + (number || 0)));
    }
    return readings(cell).some((number, at) => {
      const all = sums.at(-1)?.[at] ?? 0;
      const latest = all - (sums[this.recordsAboveTotal]?.[at] ?? 0);
      return [all, latest].some((sum) => Math.abs(sum - number) < TOLERANCE);
    });
  }
}
