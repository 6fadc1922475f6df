// Numbers stay text throughout, since a float would change a long one and drop the zeros of 99.00.
import type { Spelling } from "./spelling.js";

/** A sign such as `€` or `US$`, a code such as `CHF`, or a local abbreviation. */
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|${Intl.supportedValuesOf("currency").join("|")}|[Kk]r\.?|S?Fr\.?|zł|Kč|Ft|lei`;
const CURRENCY_BESIDE = new RegExp(String.raw`^([-+(]?) ?(${CURRENCY}) ?| ?(${CURRENCY}) ?([-)]?)$`, "u");
const CODES: Record<string, string> = { "€": "EUR", "£": "GBP", $: "USD", US$: "USD" };

const SIGNED = /^(?:\+? ?([\d.,' ]+)|- ?([\d.,' ]+)|([\d.,' ]+)-|\(([\d.,' ]+)\))$/;

/** India groups by two digits above the thousands. */
const WITH_POINT = /^(\d*|[1-9]\d{0,2}([, '])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}([. '])\d{3}(?:\2\d{3})*)(?:,(\d+))?$/;

/** A workbook keeps 15 digits. Any further ones are floating-point noise. */
const WORKBOOK_NUMBER = new Intl.NumberFormat("en-US", { useGrouping: false, maximumSignificantDigits: 15 });

const POINT: Spelling = { name: "1,234.56", read: (text) => readNumber(text, WITH_POINT) };
const COMMA: Spelling = { name: "1.234,56", read: (text) => readNumber(text, WITH_COMMA) };

/** The number format that an example such as `1.234,56` shows. Without an example, all formats. */
export function numberSpellings(example?: string): Spelling[] {
  if (example === undefined) return [POINT, COMMA];
  const fitting = [POINT, COMMA].filter(({ read }) => read(example) !== undefined);
  return fitting.length === 1 ? fitting : [];
}

function tidy(text: string): string {
  return text
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .replace(/[−–]/g, "-")
    .replaceAll("’", "'")
    .trim();
}

function readNumber(text: string, digits: RegExp): string | undefined {
  const [, positive, ...negative] = SIGNED.exec(tidy(text).replace(CURRENCY_BESIDE, "$1$4")) ?? [];
  const [, whole = "", , decimals] = digits.exec((positive ?? negative.find(Boolean) ?? "").trim()) ?? [];
  if (whole === "" && decimals === undefined) return undefined;
  const amount = (whole.replace(/\D/g, "").replace(/^0+/, "") || "0") + (decimals ? `.${decimals}` : "");
  return positive === undefined && /[1-9]/.test(amount) ? `-${amount}` : amount;
}

export function currencyOf(text: string): string | undefined {
  const [, , before, after] = CURRENCY_BESIDE.exec(tidy(text)) ?? [];
  const currency = before ?? after;
  return currency && (CODES[currency] ?? currency);
}

/** All digits of a number that a workbook holds. */
export function workbookNumber(value: number): string {
  return Number.isInteger(value) && Math.abs(value) < 1e15 ? String(value) : WORKBOOK_NUMBER.format(value);
}

/** Makes `99.00` and `99` the same. */
export function withoutTrailingZeros(number: string): string {
  return number.includes(".") ? number.replace(/\.?0*$/, "") : number;
}

export function withDecimals(number: string, least: number): string {
  const [whole = "", decimals = ""] = number.split(".");
  return least > decimals.length ? `${whole}.${decimals.padEnd(least, "0")}` : number;
}

/**
 * Parses a text of unknown type as a number, in its shortest form. A point is read as the decimal separator if it can
 * be. A text with letters is not a number, since PEN-100 is more likely an article code than -100 Peruvian soles.
 */
export function guessNumber(text: string): string | undefined {
  if (/\p{L}/u.test(text)) return undefined;
  const number = POINT.read(text) ?? COMMA.read(text);
  return number && withoutTrailingZeros(number);
}

/** The usual ways to write a number that is in its shortest form. */
export function spellNumber(number: string): string[] {
  const spellings = [0, 1, 2, 3, 4].flatMap((least) => {
    const [whole = "", decimals] = withDecimals(number, least).replace("-", "").split(".");
    return ["", ",", ".", " ", "\u00a0", "\u202f", "'", "’"].flatMap((group) => {
      const grouped = whole.replace(/\B(?=(\d{3})+$)/g, group);
      return decimals ? [`${grouped}.${decimals}`, `${grouped},${decimals}`] : [grouped];
    });
  });
  const signed = (text: string) =>
    number.startsWith("-") ? [`-${text}`, `−${text}`, `${text}-`, `(${text})`] : [text];
  return [...new Set(spellings)].flatMap(signed).filter((text) => guessNumber(text) === number);
}
