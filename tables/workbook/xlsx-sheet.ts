import { type Cell, contains, type ExcelTable, type Grid, GridBuilder, type Range } from "../grid.js";
import type { Archive, Attributes } from "./archive.js";
import { columnOf, errorCell, NOT_CALCULATED, numberCell, rangeOf, rowOf, sumsCellsAbove } from "./cells.js";
import { RichText, unescaped } from "./xlsx-strings.js";

/** What the sheets of an XLSX file share. */
interface Book {
  archive: Archive;
  strings: string[];
  formats: string[];
  from1904: boolean;
  /**
   * Whether the workbook asks to be recalculated on opening. A program that cannot calculate stores 0 for each formula
   * until then.
   */
  awaitsCalculation: boolean;
}

/** A `c` element. */
interface StoredCell {
  type: string;
  style: number;
  value?: string;
  formula?: string;
}

/** Serial numbers count days from 1899-12-30, and JavaScript counts milliseconds from 1970. */
const DAYS_TO_1970 = 25_569;
const DAY_MS = 86_400_000;

export async function readSheet(book: Book, path: string, rows = Number.POSITIVE_INFINITY): Promise<Grid> {
  const builder = new GridBuilder();
  const { grid } = builder;
  const rich = new RichText();
  // An array formula is stored only in the first of the cells that it fills.
  let arrays: Range[] = [];
  let stored: StoredCell = { type: "n", style: 0 };
  // A row or a cell without an address follows the one before it.
  let row = 0;
  let column = -1;

  function open(name: string, attributes: Attributes): void {
    const { r: address, ref } = attributes;
    if (name === "c") {
      column = address ? columnOf(address) : column + 1;
      if (address) row = rowOf(address);
      stored = { type: attributes.t ?? "n", style: Number(attributes.s ?? 0) };
    } else if (name === "row") {
      row = address ? Number(address) : row + 1;
      column = -1;
      arrays = arrays.filter(({ bottom }) => bottom >= row);
    } else if (name === "f" && attributes.t === "array" && ref) arrays.push(rangeOf(ref));
    else if (name === "mergeCell" && ref) grid.merges.push(rangeOf(ref));
    else rich.open(name);
  }

  function close(name: string, text: string): void {
    if (name === "v") stored.value = text;
    else if (name === "f") stored.formula = text;
    else if (name === "is") stored = { ...stored, type: "inlineStr", value: rich.take() };
    else if (name === "c") addCell();
    else rich.close(name, text);
  }

  function addCell(): void {
    const { formula } = stored;
    const isFormula = formula !== undefined || arrays.some((range) => contains(range, row, column));
    const cell = isFormula && lacksResult(stored, book) ? NOT_CALCULATED : cellOf(stored, book);
    const added = builder.add(row, column, cell);
    if (added && formula && sumsCellsAbove(formula, row, column)) added.hasSumFormula = true;
  }

  await book.archive.parse(path, { open, close, isDone: () => grid.rows.length > rows });
  return { ...grid, tables: await readTables(book.archive, path) };
}

function lacksResult({ type, value }: StoredCell, { awaitsCalculation }: Book): boolean {
  if (value === undefined) return true;
  // The result of a formula may be an empty text, but not an empty number.
  return type === "n" && (value === "" || (awaitsCalculation && Number(value) === 0));
}

function cellOf({ type, style, value }: StoredCell, { strings, formats, from1904 }: Book): Cell {
  if (!value) return "";
  const pattern = formats[style] ?? "General";
  switch (type) {
    case "s":
      return strings[Number(value)] ?? { fault: "refers to a text that the file does not have" };
    case "inlineStr":
      return value;
    case "str":
      return unescaped(value);
    case "b":
      return value === "1" || value === "true" ? "TRUE" : "FALSE";
    case "e":
      return errorCell(value);
    case "d":
      return numberCell(serialOf(value), pattern === "General" ? "m/d/yy" : pattern, false);
    default:
      return numberCell(Number(value), pattern, from1904);
  }
}

/** The serial number of an ISO date, a time of day, or both. */
function serialOf(iso: string): number {
  const [, day = "1899-12-30", time = "00:00"] = /^(\d{4}-\d\d-\d\d)?T?([\d:.]+)?Z?$/.exec(iso) ?? ["", iso];
  return Date.parse(`${day}T${time}Z`) / DAY_MS + DAYS_TO_1970;
}

async function readTables(archive: Archive, sheet: string): Promise<ExcelTable[]> {
  const tables: ExcelTable[] = [];
  const open = (name: string, { ref, displayName = "", totalsRowCount }: Attributes) => {
    if (name === "table" && ref)
      tables.push({ ...rangeOf(ref), name: displayName, hasTotals: Number(totalsRowCount) > 0 });
  };
  for (const { type, path } of await archive.relationships(sheet))
    if (type === "table" && archive.has(path)) await archive.parse(path, { open });
  return tables;
}
