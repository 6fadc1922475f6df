const COLUMNS = 2 ** 14;
const ROWS = 2 ** 20;

/** A cell's place as one number, which orders cells as a sheet stores them. Rows and columns count from 1. */
export const placeOf = (row: number, column: number) => (row - 1) * COLUMNS + column - 1;
export const rowOf = (place: number) => Math.floor(place / COLUMNS) + 1;
export const columnOf = (place: number) => (place % COLUMNS) + 1;
export const addressOf = (place: number) => `${lettersOf(columnOf(place))}${rowOf(place)}`;

export interface Range {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

function lettersOf(column: number): string {
  const last = String.fromCharCode(65 + ((column - 1) % 26));
  return column > 26 ? lettersOf(Math.floor((column - 1) / 26)) + last : last;
}

function numberOf(letters: string): number {
  return letters.split("").reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}

/** Reads `B2`, `$B$2:C9`, `B:C` or `2:9`. */
export function parseRange(text: string): Range {
  const [, left, top, colon, right, bottom] =
    /^([A-Z]*)(\d*)(:?)([A-Z]*)(\d*)$/.exec(text.replaceAll("$", "")) ?? [];
  const start = { top: Number(top || 1), left: numberOf(left || "A") };
  if (!colon) return { ...start, bottom: start.top, right: start.left };
  return { ...start, bottom: Number(bottom || ROWS), right: right ? numberOf(right) : COLUMNS };
}

export function parseRanges(list: string | undefined): Range[] {
  return (list?.match(/\S+/g) ?? []).map(parseRange);
}

export function writeRange({ top, left, bottom, right }: Range): string {
  return `${addressOf(placeOf(top, left))}:${addressOf(placeOf(bottom, right))}`;
}

/** Makes one of the ranges in a list that continue each other downwards. */
export function joinRanges(list: string): string {
  const joined: Range[] = [];
  for (const range of parseRanges(list).sort((one, other) => one.top - other.top)) {
    const above = joined.find(
      ({ left, right, bottom }) => left === range.left && right === range.right && bottom + 1 >= range.top,
    );
    if (above) above.bottom = Math.max(above.bottom, range.bottom);
    else joined.push(range);
  }
  return joined.map(writeRange).join(" ");
}

export function overlaps(one: Range, other: Range): boolean {
  return (
    one.top <= other.bottom && other.top <= one.bottom && one.left <= other.right && other.left <= one.right
  );
}

export function contains({ top, left, bottom, right }: Range, place: number): boolean {
  return top <= rowOf(place) && rowOf(place) <= bottom && left <= columnOf(place) && columnOf(place) <= right;
}

/** The numbers from `from` to `to`, with both. */
export function span(from: number, to: number): number[] {
  return Array.from({ length: Math.max(0, to - from + 1) }, (_, index) => from + index);
}

const SHEET = String.raw`'(?:[^']|'')+'|[\p{L}\d_.]+`;
const CELL = String.raw`\$?[A-Z]{1,3}\$?\d+`;
const AREA = String.raw`${CELL}(?::${CELL})?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+`;
/** Text in quotes and a table's columns in brackets are matched too, so that nothing in them is taken for a cell. */
const REFERENCE = new RegExp(
  String.raw`"(?:[^"]|"")*"|\[(?:'.|[^[\]'])*\]|(?<![\p{L}\d_.$])(?:(${SHEET})!)?(${AREA})(?![\p{L}\d_.(![])`,
  "gu",
);

/** Rewrites each reference to cells in a formula or a list of ranges. `sheet` is the one that it names, if any. */
export function mapReferences(
  formula: string,
  map: (area: string, sheet: string | undefined) => string,
): string {
  return formula.replace(REFERENCE, (whole, sheet: string | undefined, area: string | undefined) => {
    if (area === undefined) return whole;
    const name = sheet?.replace(/^'|'$/g, "").replaceAll("''", "'");
    return whole.slice(0, -area.length) + map(area, name);
  });
}

/** A formula as it reads when it is copied to a cell that many rows and columns away. */
export function shiftFormula(formula: string, rows: number, columns = 0): string {
  return mapReferences(formula, (area) =>
    area.replace(/\$?([A-Z]+|\d+)/g, (part) => {
      if (part.startsWith("$")) return part;
      return /\d/.test(part) ? String(Number(part) + rows) : lettersOf(numberOf(part) + columns);
    }),
  );
}
