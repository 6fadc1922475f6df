import { type Table, unquote } from "./table.js";

/** What Calc reads as a number. It keeps 15 digits. */
const NUMBER = /^[+-]?((\d+|\d{1,3}(,\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** How Calc writes a number that has no format. A number in any other form was formatted on purpose. */
const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d*[1-9])?(E[+-]\d+)?$/;

/** A row that has moved is looked for under this many of its rarest values, in so many rows each. */
const SEARCH = { values: 2, rows: 50 };

/** A key that is equal for two fields if Calc reads them as the same value. */
function valueOf(field: string): string {
  const text = unquote(field).replace(/\r\n?/g, "\n");
  return NUMBER.test(text.trim()) ? String(Number(Number(text.replaceAll(",", "")).toPrecision(15))) : text;
}

/**
 * Calc writes every field in its own way: 80.00 as 80, without needless quotes, with its own line endings.
 * This returns the `saved` table with each unchanged cell spelled as in the `original`, wherever its row and column
 * have moved. No cell changes its value.
 */
export function respell(saved: Table, original: Table): Table {
  const [now, before] = [valuesOf(saved), valuesOf(original)];
  const columns = matchColumns(now[0] ?? [], before[0] ?? []);
  const origins = now.map(rowFinder(before, columns));

  const ending = original.rows[0]?.ending || "\n";
  const isAsWide = widthOf(saved) === widthOf(original);
  const rows = saved.rows.map((row, index) => {
    const origin = original.rows[origins[index] ?? -1]?.fields ?? [];
    const fields = row.fields.map((field, column) => {
      const old = origin[columns(column)];
      const isFormatted = NUMBER.test(unquote(field).trim()) && !PLAIN_NUMBER.test(field);
      const isSame =
        old !== undefined &&
        (isFormatted ? unquote(old) === unquote(field) : valueOf(old) === now[index]?.[column]);
      // A quote that is never closed would swallow the fields that now follow it.
      return isSame && !/^"(?!.*"$)/s.test(old) ? old : field;
    });
    // Calc pads each row to the widest.
    while (isAsWide && origin.length > 0 && fields.length > origin.length && fields.at(-1) === "")
      fields.pop();
    const isLast = index === saved.rows.length - 1;
    return { fields, ending: isLast && original.rows.at(-1)?.ending === "" ? "" : ending };
  });
  return { ...saved, hasBom: saved.hasBom || (original.hasBom && saved.encoding === "utf8"), rows };
}

/** Whether a table that was saved under a new name has most of the headings of this one. */
export function stemsFrom(saved: Table, original: Table): boolean {
  const [now = [], before = []] = [saved, original].map(({ rows }) => rows[0]?.fields.map(valueOf));
  return 2 * before.filter((name) => now.includes(name)).length >= Math.max(before.length, 1);
}

const valuesOf = ({ rows }: Table) => rows.map(({ fields }) => fields.map(valueOf));

const widthOf = ({ rows }: Table) => rows.reduce((most, { fields }) => Math.max(most, fields.length), 0);

/** Where each column was before, by its heading or else by its place. -1 for a new one. */
function matchColumns(now: string[], before: string[]): (column: number) => number {
  const named = now.map((name, column) =>
    before[column] === name ? column : name ? before.indexOf(name) : -1,
  );
  const matched = named.map((old, column) => (old >= 0 || named.includes(column) ? old : column));
  return (column) => matched[column] ?? column;
}

/** Finds the old row that shares the most cells with a row. They must share two, or half of the old row's filled cells. */
function rowFinder(before: string[][], columns: (column: number) => number) {
  const holders = new Map<string, number[]>();
  for (const [index, row] of before.entries()) {
    for (const [column, value] of row.entries()) {
      const key = `${column} ${value}`;
      if (!holders.get(key)?.push(index)) holders.set(key, [index]);
    }
  }

  return (row: string[], index: number): number | undefined => {
    const compare = (candidate: number) => {
      const old = before[candidate] ?? [];
      const same = row.filter((value, column) => value !== "" && value === old[columns(column)]).length;
      return { candidate, same, held: old.filter((value) => value !== "").length };
    };
    const inPlace = compare(index);
    if (inPlace.same === inPlace.held && (inPlace.same > 0 || row.join("") === "")) return index;
    const { candidate, same, held } = row
      .map((value, column) => holders.get(`${columns(column)} ${value}`) ?? [])
      .filter((rows) => rows.length > 0)
      .sort((a, b) => a.length - b.length)
      .slice(0, SEARCH.values)
      .flatMap((rows) => rows.slice(0, SEARCH.rows).map(compare))
      .reduce((best, next) => (next.same > best.same ? next : best), inPlace);
    return same >= 2 || (same > 0 && 2 * same >= held) ? candidate : undefined;
  };
}
