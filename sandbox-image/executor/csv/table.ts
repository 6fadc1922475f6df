import { isUtf8 } from "node:buffer";

const SEPARATORS = [",", "|", ";", "\t"];
const SAMPLED = { characters: 100_000, rows: 50 };

export const isCsv = (path: string) => /\.[ct]sv$/i.test(path);

/** A CSV file, taken apart so that it can be put together again as it was. */
export interface Table {
  encoding: "utf8" | "latin1" | "utf16le";
  hasBom: boolean;
  separator: string;
  /** Fields are as they were written, with their quotes. */
  rows: { fields: string[]; ending: string }[];
}

/** Takes any bytes, as Calc does. A parser of CSV would not do, since it drops how each field was written. */
export function readTable(bytes: Buffer, separator?: string): Table {
  const { encoding, text: whole } = decode(bytes);
  const text = whole.replace(/^\ufeff/, "");
  const chosen = separator ?? likeliestSeparator(text.slice(0, SAMPLED.characters));
  return { encoding, hasBom: text !== whole, separator: chosen, rows: split(text, chosen) };
}

export function writeTable({ encoding, hasBom, separator, rows }: Table): Buffer {
  const lines = rows.map(({ fields, ending }) => fields.join(separator) + ending);
  return Buffer.from((hasBom ? "\ufeff" : "") + lines.join(""), encoding);
}

/** The first character of a text that Windows-1252 lacks. */
export function notInWindows1252(text: string): string | undefined {
  return /[^\s -~\xa0-\xff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]/u.exec(text)?.[0];
}

/** The text that a field stands for. */
export function unquote(field: string): string {
  return /^"(.*)"$/s.exec(field)?.[1]?.replaceAll('""', '"') ?? field;
}

function decode(bytes: Buffer): Pick<Table, "encoding"> & { text: string } {
  const start = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  if (start === "fffe") return { encoding: "utf16le", text: bytes.toString("utf16le") };
  if (start === "feff") return decode(Buffer.from(bytes).swap16());
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  return { encoding, text: bytes.toString(encoding) };
}

function split(text: string, separator: string): Table["rows"] {
  const field = new RegExp(`((?:"[^"]*")*[^${separator}\r\n]*)([${separator}]|\r\n?|\n|$)`, "g");
  const rows: Table["rows"] = [];
  let fields: string[] = [];
  for (const [all, written = "", ending = ""] of text.matchAll(field)) {
    if (all === "" && fields.length === 0) break;
    fields.push(written);
    if (ending === separator) continue;
    rows.push({ fields, ending });
    fields = [];
  }
  return rows;
}

/** A comma loses a tie, since values often contain one. It is the default where no separator is found. */
function likeliestSeparator(sample: string): string {
  /** How many rows share the commonest number of fields above one. */
  const fit = (separator: string) => {
    const rows = split(sample, separator).slice(0, SAMPLED.rows);
    const widths = rows.map(({ fields }) => fields.length).filter((width) => width > 1);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
  };
  return SEPARATORS.reduce((best, next) => (fit(next) >= Math.max(fit(best), 1) ? next : best));
}
