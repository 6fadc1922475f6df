import { CsvError, type Options, parse } from "csv-parse/sync";
import iconv from "iconv-lite";
import { InputError } from "../task/errors.js";
import { type Cell, type Grid, GridBuilder, HEADER_ROWS, isBlank } from "./grid.js";
import { findHeader } from "./header.js";

const SEPARATORS = [",", ";", "\t", "|"];
const BYTE_ORDER_MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };

/** Lines are limited, since the parser holds all of a line's fields in memory, including the empty ones. */
const LINE_CHARACTERS = 500_000;

/** Enough for the rows above the header and the first rows below it. */
const SAMPLE_CHARACTERS = 300_000;

/** This many separators at the end of a line are Excel's padding, up to a cell that was once formatted. */
const PADDING = 64;

/** Exports write `="007"` to keep Excel from dropping the leading zeros. */
const TEXT_FORMULA = /^="([^"]*)"$/;

const LENIENT = {
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
  record_delimiter: ["\r\n", "\n", "\r"],
};

type Dialect = Options & { delimiter: string };

/** Reads a CSV file, using the separator that yields a header with the most of the wanted `names`. */
export function readCsv(bytes: Uint8Array, names: string[], encoding = "utf-8"): Grid {
  const text = decode(bytes, encoding);
  const start = text.replace(/^[\s,;|]*[\r\n]/, "").slice(0, SAMPLE_CHARACTERS);
  const [best] = SEPARATORS.map((delimiter) => sample(start, delimiter, names)).sort(
    (a, b) => b.found - a.found || b.width - a.width || a.overlong - b.overlong,
  );
  try {
    return gridOf(text, best?.dialect ?? { delimiter: "," });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const row = Number(error.records) + Number(error.empty_lines) + 1;
    throw new InputError(`Row ${row} has a quotation mark that is not closed.`);
  }
}

function sample(text: string, delimiter: string, names: string[]) {
  const grid = gridOf(text, { delimiter, to: HEADER_ROWS, skip_records_with_error: true });
  const { row: header, found } = findHeader(grid, names);
  const titles = header?.cells ?? [];
  // Where the header has a space after each separator, such spaces are layout and not part of a value.
  const trim =
    titles.length > 1 && titles.slice(1).every((cell) => typeof cell === "string" && cell.startsWith(" "));
  const width = header?.fields ?? 0;
  const overlong = grid.rows.filter(({ columns }) => (columns.at(-1) ?? 0) >= width).length;
  return { dialect: { delimiter, trim }, found, width, overlong };
}

function gridOf(text: string, dialect: Dialect): Grid {
  const builder = new GridBuilder();
  const lean = withoutPadding(text, dialect);
  refuseLongLines(lean);
  parse(lean, {
    ...LENIENT,
    ...dialect,
    on_record(fields: string[], { records, empty_lines }) {
      const content = fields.findLastIndex((field) => !isBlank(field)) + 1;
      if (content === 0) return null;
      for (const [column, field] of fields.entries())
        builder.add(records + empty_lines, column, cellOf(field));
      const row = builder.grid.rows.at(-1);
      if (row) row.fields = fields.length - content < PADDING ? fields.length : Number.POSITIVE_INFINITY;
      return null;
    },
  });
  return builder.grid;
}

function cellOf(field: string): Cell {
  const [, text] = TEXT_FORMULA.exec(field) ?? [];
  return text === undefined ? field : { text, formerText: field };
}

/** Empties the lines that have only separators, and shortens padding, since the parser is slow on both. */
function withoutPadding(text: string, { delimiter, trim }: Dialect): string {
  const quoted = `(?<![^${delimiter}\\r\\n])${trim ? "[ ]*" : ""}"[^"]*(?:""[^"]*)*"`;
  const kept: string[] = [];
  let from = 0;
  // Quoted fields are matched only to skip them. The second alternative finds a line that ends in a separator or a
  // space.
  for (const { 0: field, index: end } of text.matchAll(
    new RegExp(`${quoted}|(?<=[${delimiter} ])(?![^\\r\\n])`, "g"),
  )) {
    if (field) continue;
    const blank = startOfRun(text, end, delimiter, " ");
    const isEmptyLine = !/[^\r\n]/.test(text.charAt(blank - 1));
    const cut = isEmptyLine ? blank : startOfRun(text, end, delimiter) + PADDING;
    if (cut >= end) continue;
    kept.push(text.slice(from, cut));
    from = end;
  }
  return kept.join("") + text.slice(from);
}

/**
 * This is a loop because a regular expression keeps a backtracking point for each character, and overflows its stack on
 * a long run.
 */
function startOfRun(text: string, end: number, one: string, other = one): number {
  let start = end;
  while (start > 0 && (text[start - 1] === one || text[start - 1] === other)) start--;
  return start;
}

function refuseLongLines(text: string): void {
  for (let end = LINE_CHARACTERS; end <= text.length; end += LINE_CHARACTERS) {
    if (/[\r\n]/.test(text.slice(end - LINE_CHARACTERS, end))) continue;
    throw new InputError(`Line ${lineAt(text, end)} has over ${LINE_CHARACTERS} characters. Shorten it.`);
  }
}

function lineAt(text: string, index: number): number {
  return text.slice(0, index).split(/\r\n?|\n/).length;
}

function decode(bytes: Uint8Array, named: string): string {
  if (!iconv.encodingExists(named)) {
    throw new InputError(`--encoding does not know "${String(named)}". Try windows-1252 or utf-16le.`);
  }
  const start = Buffer.from(bytes.subarray(0, 3)).toString("hex");
  const encoding = Object.entries(BYTE_ORDER_MARKS).find(([mark]) => start.startsWith(mark))?.[1] ?? named;
  const text = iconv.decode(bytes, encoding);
  // What did not decode has become U+FFFD, and UTF-16 that was taken for UTF-8 is full of NULs.
  const bad = text.search(/[\0\ufffd]/);
  if (bad < 0) return text;
  throw new InputError(
    `Line ${lineAt(text, bad)} is not ${encoding} text. Name its encoding, as in --encoding windows-1252 (Excel on Windows) or --encoding utf-16le.`,
  );
}
