import type { TableRow } from "../task/batch.js";
import { brief } from "../task/text.js";
import { type Column, inputValue, type Wanted } from "./columns.js";
import { isBlank, LIMITS, plainName, textOf, valueCell } from "./grid.js";
import { withoutTrailingZeros } from "./numbers.js";
import { lengthOf, normalizeText, type SheetRow } from "./rows.js";
import { isTotalLabel } from "./totals.js";

/** The rows of the file that become one row of a batch. Without `table.lines`, that is a single row. */
export interface TableRecord {
  key: string;
  /** The text that identifies the record across tables. */
  identity: string;
  first: SheetRow;
  /** All of the record's rows, including `first`. */
  rows: SheetRow[];
}

/** A column with its position in a `SheetRow`. */
type Field = Column & { at: number };

const valueIn = ({ values }: SheetRow, { at }: Field) => values[at] ?? "";
const textIn = ({ cells }: SheetRow, { at }: Field) => textOf(cells[at] ?? "");
const isEmpty = (row: SheetRow, field: Field) => isBlank(valueIn(row, field));

/** Adds to `problems` each row that is incomplete, or repeats or contradicts another. */
export function recordsOf(rows: SheetRow[], wanted: Wanted, problems: string[]): TableRecord[] {
  const fields = wanted.columns.map((column, at) => ({ ...column, at }));
  const named = (name: string) => fields.filter(({ names }) => names.includes(name));
  const key = wanted.key.flatMap(({ name }) => named(name));
  const shown = key.length > 0 ? key : wanted.naming.flatMap(named);
  // Sorted, so that rewording the goal or reordering the key does not make every row a new one.
  const sorted =
    key.length > 0
      ? key.toSorted((a, b) => (plainName(a.name) < plainName(b.name) ? -1 : 1))
      : wanted.naming.toSorted().flatMap(named);
  const partOf = (row: SheetRow, field: Field) => identityPart(row, field, key.length);
  const inLine = fields.filter((field) => field.inLine);
  const inHead = fields.filter((field) => !field.inLine);

  const records = new Map<string, TableRecord>();
  let above: TableRecord | undefined;
  for (const row of rows) {
    const identity = JSON.stringify(sorted.map((field) => partOf(asFormerlyRead(row, fields), field)));
    const continued = inLine.length > 0 && above && continues(row, above, key, inHead) ? above : undefined;
    const record = continued ?? records.get(identity);
    const needed = record && inLine.length > 0 ? inLine : fields;
    const empty = needed.find((field) => !field.optional && isEmpty(row, field));
    if (empty) problems.push(`Row ${row.row} has an empty "${empty.name}".`);

    if (record) {
      const problem = inLine.length > 0 ? disagreement(row, record, inHead) : duplicate(row, record, key);
      if (problem && !empty) problems.push(problem);
      record.rows.push(row);
    }
    above = record ?? {
      key: shown.map((field) => partOf(row, field)).join(" | "),
      identity,
      first: row,
      rows: [row],
    };
    // A row that lacks its key is not indexed, so that two such rows are not reported as duplicates.
    if (!record && !key.some((field) => isEmpty(row, field))) records.set(identity, above);
  }
  for (const record of records.values()) {
    const problem = lengthProblem(record, inLine);
    if (problem) problems.push(problem);
  }
  return [...records.values()];
}

/** The row as version 0.1 read it. It keeps its stored id that way, although some cells are now read more exactly. */
function asFormerlyRead(row: SheetRow, fields: Field[]): SheetRow {
  if (!row.cells.some((cell) => valueCell(cell)?.formerText)) return row;
  const cells = row.cells.map((cell) => valueCell(cell)?.formerText ?? cell);
  const values = fields.map((field) =>
    field.type === "text" ? textOf(cells[field.at] ?? "") : valueIn(row, field),
  );
  return { ...row, cells, values };
}

/**
 * One cell's share of a record's identity. Stored ids must not change, so without a key the cell is taken as written,
 * and whitespace is collapsed only in a key of several columns.
 */
function identityPart(row: SheetRow, field: Field, keyLength: number): string {
  const part = normalizeText(
    keyLength > 0 && field.type !== "file" ? valueIn(row, field) : textIn(row, field),
  );
  return keyLength > 1 ? part.replace(/\s+/g, " ") : part;
}

/**
 * Whether a row that lacks all or part of its key is a further line of the record right above. It is not if it has a
 * date or a total of its own, since it may be a new record whose key was forgotten. Nor is it after an empty row, where
 * it is often a sum.
 */
function continues(row: SheetRow, { first, rows }: TableRecord, key: Field[], inHead: Field[]): boolean {
  return (
    key.some((field) => isEmpty(row, field)) &&
    rows.at(-1)?.row === row.row - 1 &&
    inHead.every((field) => isEmpty(row, field) || (key.includes(field) && agree(row, first, field))) &&
    !row.cells.some((cell) => isTotalLabel(cell))
  );
}

function agree(one: SheetRow, other: SheetRow, field: Field): boolean {
  const plain = field.type === "number" ? withoutTrailingZeros : normalizeText;
  return plain(valueIn(one, field)) === plain(valueIn(other, field));
}

function disagreement(row: SheetRow, { first, key }: TableRecord, inHead: Field[]): string | undefined {
  const field = inHead.find((each) => !isEmpty(row, each) && !agree(row, first, each));
  return (
    field &&
    `Row ${row.row} has "${brief(textIn(row, field))}" in "${field.name}", but row ${first.row} with the same key "${brief(key)}" has "${brief(textIn(first, field))}" (only the columns of table.lines may differ).`
  );
}

function duplicate({ row }: SheetRow, record: TableRecord, key: Field[]): string {
  return key.length === 0
    ? `Row ${row} is a duplicate of row ${record.first.row} (if both are meant, name a column that differs with --key).`
    : `Row ${row} has the duplicate key "${brief(record.key)}", as row ${record.first.row} has.`;
}

function lengthProblem({ first, rows }: TableRecord, inLine: Field[]): string | undefined {
  const length = rows.reduce((sum, row) => sum + lengthOf(inLine.map((field) => valueIn(row, field))), 0);
  return length > LIMITS.rowCharacters
    ? `Row ${first.row} has ${rows.length} lines, which are over the limit of ${LIMITS.rowCharacters} characters.`
    : undefined;
}

/** A record's cells under the names that the task has for them. */
export function contentOf(
  { first, rows }: TableRecord,
  { columns, shared }: Wanted,
): Pick<TableRow, "values" | "written" | "lines"> {
  const entriesOf = ({ cells, values }: SheetRow, ofLine: boolean) =>
    columns.flatMap(({ names, type, inLine, given }, at) =>
      (inLine === ofLine ? names : []).map((name) => ({
        name,
        value: (given === undefined ? inputValue(type, values[at] ?? "") : shared[name]) ?? "",
        text: given ?? textOf(cells[at] ?? ""),
      })),
    );
  const valuesOf = (entries: { name: string; value: string }[]) =>
    Object.fromEntries(entries.map(({ name, value }) => [name, value]));
  const entries = entriesOf(first, false);
  const written = entries.filter(({ value, text }) => value !== text);
  return {
    values: valuesOf(entries),
    ...(written.length > 0 && { written: Object.fromEntries(written.map(({ name, text }) => [name, text])) }),
    ...(columns.some(({ inLine }) => inLine) && { lines: rows.map((row) => valuesOf(entriesOf(row, true))) }),
  };
}
