// How a value that an app shows is compared with a table's. Tables give numbers as `-1250.50` and dates as ISO.
import { z } from "zod";

export const ValueType = z.enum(["text", "number", "date", "file"]);
export type ValueType = z.infer<typeof ValueType>;

const CANONICAL_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d$/;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

/** Normalises text, so that whitespace and invisible characters from a page's layout do not affect comparisons. */
export function plainText(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function isNumber(text: string): boolean {
  return CANONICAL_NUMBER.test(text);
}

export function isDate(text: string): boolean {
  return ISO_DATE.test(text);
}

/** A number with thousands separators, and without a leading zero or a letter that would make it a code. */
const GROUPED = /^-?[1-9]\d{0,2}([.,'’ ]\d{3})+([.,]\d+)?$/;

/** Whether an app shows the wanted value. Even as text, `1,250.00` is `1250`, though `008` is not `8`. */
export function sameValue(shownText: string, wantedText: string, type: ValueType): boolean {
  const [shown, wanted] = [plainText(shownText), plainText(wantedText)];
  if (shown === wanted) return true;
  if (type === "date") return datesIn(shown).includes(wanted);
  if (type !== "number") {
    const [reading, other] = isNumber(shown)
      ? [trimTrailingZeros(shown)]
      : GROUPED.test(shown)
        ? numbersIn(shown)
        : [];
    return isNumber(wanted) && reading === trimTrailingZeros(wanted) && other === undefined;
  }
  const meant = isNumber(wanted) ? [trimTrailingZeros(wanted)] : numbersIn(wanted);
  return numbersIn(shown).some((number) => meant.includes(number));
}

/** A number without the trailing zeros of its fraction. */
function trimTrailingZeros(number: string): string {
  return number.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1").replace(/^-0$/, "0");
}

/** The number that a text shows, or undefined if it is ambiguous. */
export function numberIn(text: string): number | undefined {
  const [number, other] = new Set(numbersIn(plainText(text)));
  return number === undefined || other !== undefined ? undefined : Number(number);
}

/** The numbers that a text may mean, ignoring a currency. Only a text such as `1.250` is ambiguous. */
function numbersIn(text: string): string[] {
  const [, before = "", digits, after = ""] = /^([^\d.,]*)([\d.,](?:[\d.,'’ ]*\d)?)(\D*)$/.exec(text) ?? [];
  const signs = before + after;
  if (digits === undefined || !/^[-−+() %]*(\p{L}{0,3}\p{Sc}?\.?)[-−+() ]*$/u.test(signs)) return [];
  const sign = /[-−]|\(.*\)/.test(signs) ? "-" : "";
  return [
    /^([1-9]\d{0,2}(?:(?:[,'’ ]\d{2,3})*[,'’ ]\d{3})|\d*)(?:\.(\d+))?$/,
    /^([1-9]\d{0,2}(?:[.'’ ]\d{3})+|\d*)(?:,(\d+))?$/,
  ].flatMap((spelling) => {
    const [, whole, fraction = "0"] = spelling.exec(digits) ?? [];
    if (whole === undefined) return [];
    return trimTrailingZeros(`${sign}${BigInt(whole.replace(/\D/g, ""))}.${fraction}`);
  });
}

/** The ISO dates that a text may mean. Only a text such as `03/12/2026` is ambiguous. */
function datesIn(text: string): string[] {
  const date = text.replace(/[ ,T]+\d\d?:\d\d.*$/, "").toLowerCase();
  const [a = "", b = "", c = "", ...more] = date.match(/\d+/g) ?? [];
  const named = MONTHS.findIndex((month) => date.includes(month)) + 1;
  const iso = (year: string, month: string | number, day: string) =>
    `${year.length === 2 ? `20${year}` : year}-${String(month).padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (named > 0) return c ? [] : [a.length === 4 ? iso(a, named, b) : iso(b, named, a)];
  if (!c || more.length > 0) return [];
  if (a.length === 4) return [iso(a, b, c)];
  return date.includes(".") ? [iso(c, b, a)] : [iso(c, b, a), iso(c, a, b)];
}

/** Such as `5790 - ` before an account's name. */
const LEADING_CODE = /^\[?(\d[\d.-]*)\]?(?: ?[-–:|] ?| )(?=\S)/;

/**
 * The indexes of the labels that match an option. Exact matches come first, then matches without the leading code, then
 * matches of the code alone. Only the first kind that occurs is returned.
 */
export function matchOptions(option: string, labels: string[]): number[] {
  const wanted = plainText(option);
  const readings = [
    (label: string) => label,
    (label: string) => label.replace(LEADING_CODE, ""),
    (label: string) => LEADING_CODE.exec(label)?.[1],
  ];
  const matches = readings.map((read) =>
    labels.flatMap((label, index) => (read(plainText(label)) === wanted ? index : [])),
  );
  return matches.find(({ length }) => length > 0) ?? [];
}

/** The part of a text that a routine's `match` takes: its first group, or else the whole match. */
export function extractMatch(text: string, match: string | undefined): string {
  if (match === undefined) return plainText(text);
  const found = new RegExp(match).exec(plainText(text));
  return found?.[1] ?? found?.[0] ?? "";
}

/** Whether a text has a value as whole words. */
export function containsWholeWords(text: string, value: string): boolean {
  const literal = value.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return value !== "" && new RegExp(String.raw`(?<![\p{L}\p{N}])${literal}(?![\p{L}\p{N}])`, "u").test(text);
}
