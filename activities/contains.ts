import { isJson } from "../task/text.js";

/** Stands in for a comma that parts two values, so that any comma left between digits is within one number. */
const GAP = "\u001f";

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|,/g;
const CSV_TOKEN = /"[^"]*(?:""[^"]*)*"|[^",\r\n]+|,/g;

/** One number, in which commas group the digits or stand for the point: 1,250.00, 1,25,000, 1.250,00 or 99,50. */
const WITH_COMMAS = /^-?(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|(?:\d+|\d{1,3}(?:\.\d{3})+),\d+)$/;

/** Whether a response's body has a text of an `http` check's `contains`. */
export function holds(body: string, text: string): boolean {
  const { content, values } = read(body);
  if (spellings(text).some((spelling) => pattern(spelling).test(content))) return true;
  // JSON has 99.5 for 99.50. Only a whole value counts, or 12.00 would be found in a date.
  const amount = shortest(text);
  return amount !== undefined && values.some((value) => shortest(value) === amount);
}

/** The body with its gaps marked, and each value of one that is JSON or CSV. */
function read(body: string): { content: string; values: string[] } {
  const values: string[] = [];
  const split = (token: RegExp, unquote: (quoted: string) => string) =>
    body.replace(token, (found) => {
      if (found === ",") return GAP;
      const quoted = found.startsWith('"');
      const value = quoted ? unquote(found) : found;
      values.push(value);
      return quoted ? `"${markLists(value)}"` : value;
    });
  if (isJson(body)) return { content: split(JSON_TOKEN, (quoted) => String(JSON.parse(quoted))), values };
  if (!isCsv(body)) return { content: markLists(body), values };
  return { content: split(CSV_TOKEN, (quoted) => quoted.slice(1, -1).replaceAll('""', '"')), values };
}

/** Its first line has a comma that neither a number nor a sentence would have, and no markup or other separator. */
function isCsv(body: string): boolean {
  const [line = ""] = body.trimStart().split("\n", 1);
  const bare = line.replace(/"[^"]*"/g, "x");
  return /\D,\S|,[^\d\s]/.test(bare) && !/[<{;\t|]/.test(bare);
}

/** Digits and commas that make no one number, such as 16,17,18, are a list. */
function markLists(text: string): string {
  return text.replace(/\d[\d.,]*\d/g, (run) => (WITH_COMMAS.test(run) ? run : run.replaceAll(",", GAP)));
}

/** A plain number without the zeros that end its fraction. None for 1.250, which may mean 1250. */
function shortest(text: string): string | undefined {
  if (!/^-?\d+(?:\.\d+)?$/.test(text) || /^-?[1-9]\d{0,2}\.\d{3}$/.test(text)) return undefined;
  return text.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1");
}

const MINUS = "(?:[-−]|&minus;|&#8722;)";
const CURRENCY = String.raw`(?:(?:\p{Sc}|&#?\w{1,8};|\\u\w{4})\s?)?`;
/** What groups thousands besides a comma and a point. A plain space more often parts two numbers. */
const GROUPING = String.raw`(?:['’\u00a0\u202f]|&nbsp;|&#160;)`;

/** A number at either end of the text must stand whole, or 199.00 and -99.00 would pass for 99.00. */
function pattern(text: string): RegExp {
  const literal = text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const middle = WITH_COMMAS.test(text) ? literal : literal.replaceAll(",", `[,${GAP}]`);
  return new RegExp(before(text) + middle + after(text), "u");
}

function before(text: string): string {
  // A hyphen that joins, as in INV-0017 or 2027-01-02, is no sign. Before a fraction, as in EUR-99.00, it is one.
  const joined = /^\D*\d+[.,]\d/.test(text) ? String.raw`\d` : String.raw`[\p{L}\d]`;
  const unsigned = `(?<!(?<!${joined})${MINUS}${CURRENCY})`;
  if (!/^\d/.test(text)) return /^\p{Sc}\s?\d/u.test(text) ? unsigned : "";
  const ungrouped = /^\d{3}(?!\d)/.test(text) ? String.raw`(?<!\d${GROUPING})` : "";
  // A page's script may write the sign before an amount as \u00a3, whose last digit is no part of it.
  return String.raw`${unsigned}${ungrouped}(?:(?<!\d[.,]?)|(?<=\\u\w{4}))`;
}

function after(text: string): string {
  if (!/\d$/.test(text)) return "";
  const whole = String.raw`(?![.,]?\d|${GROUPING}\d{3}(?!\d))`;
  // Zeros may follow a fraction, but 1.000 and 1,250 may be thousands. Ledgers write a credit as 99.00-.
  const fraction = String.raw`0*${whole}(?!-(?![\p{L}\d-]))`;
  if (/(?:\.\d+|\d,\d\d?)$/.test(text)) return String.raw`(?!(?<=,\d)00|(?<=,\d\d)0)${fraction}`;
  return String.raw`(?:[.,](?!000(?!0))0${fraction}|${whole})`;
}

/** A text as it is, and as servers commonly write it in a page and in its scripts. */
function spellings(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const quoted = ["'", "&#39;", "&#039;", "&#x27;"].map((mark) =>
    html.replaceAll('"', "&quot;").replaceAll("'", mark),
  );
  return [...new Set([text, json, ascii, ascii.replaceAll("/", "\\/"), html, ...quoted])];
}
