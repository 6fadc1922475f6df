// We use numfmt's month names but not its parseDate, which fills in a missing year and reads 31 as 1931.
import { getLocale } from "numfmt";
import type { Spelling } from "./spelling.js";

/** A two-digit year below this is in the 2000s, as in Windows. The limit is fixed, so that a row's id never changes. */
const FIRST_YEAR_OF_1900S = 50;

const MIDNIGHT = /(?:T|,? )(?:0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)? ?AM) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

const withoutAccents = (word: string) => word.normalize("NFD").replace(/\P{L}/gu, "").toLowerCase();

const MONTHS = ["en", "de", "fr", "es", "it", "nl", "pt", "sv", "da"].flatMap((language) => {
  const { mmm = [], mmmm = [] } = getLocale(language) ?? {};
  return [...mmm, ...mmmm].map((name, index) => ({ name: withoutAccents(name), month: (index % 12) + 1 }));
});

/** `order` says which of the pattern's three groups is the day, the month and the year. */
function spelling(name: string, order: string, pattern: RegExp): Spelling & { order: string } {
  function read(text: string): string | undefined {
    const tidy = text
      .replace(/\p{Cf}/gu, "")
      .replace(/\s+/g, " ")
      .trim();
    const parts = pattern.exec(tidy.replace(MIDNIGHT, ""));
    if (!parts) return undefined;
    const part = (letter: string) => parts[order.indexOf(letter) + 1] ?? "";
    return isoDate(part("Y"), part("M"), part("D"));
  }
  return { name, order, read };
}

const DOTS = /^(\d\d?)\. ?(\d\d?)\. ?(\d\d|\d{4})$/;
const SLASHES = /^(\d\d?)\/(\d\d?)\/(\d\d|\d{4})$/;
const DASHES = /^(\d\d?)-(\d\d?)-(\d\d|\d{4})$/;

/** These formats are unambiguous, so they are accepted whatever order a column's type names. */
const UNAMBIGUOUS = [
  spelling("YYYY-MM-DD", "YMD", /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/),
  spelling("YYYYMMDD", "YMD", /^((?:19|20)\d\d)(\d\d)(\d\d)$/),
  spelling(
    "DD MMM YYYY",
    "DMY",
    /^(\d\d?)(?:st|nd|rd|th|er|\.)?(?: de |[-/ ])?(\p{L}{3,})\.?(?: de |, |[-/ ])?(\d\d|\d{4})$/u,
  ),
  spelling("MMM DD, YYYY", "MDY", /^(\p{L}{3,})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(\d\d|\d{4})$/u),
  spelling("YYYY-MMM-DD", "YMD", /^(\d{4})[-/ ](\p{L}{3,})\.?[-/ ](\d\d?)$/u),
];

const COMMON = [
  spelling("DD.MM.YYYY", "DMY", DOTS),
  spelling("DD/MM/YYYY", "DMY", SLASHES),
  spelling("MM/DD/YYYY", "MDY", SLASHES),
  spelling("DD-MM-YYYY", "DMY", DASHES),
  spelling("MM-DD-YYYY", "MDY", DASHES),
  spelling("YY-MM-DD", "YMD", /^(\d\d)-(\d\d)-(\d\d)$/),
];

/** These are so rare that they are only read where a column's type names their order. */
const RARE = [
  spelling("MM.DD.YYYY", "MDY", DOTS),
  spelling("YY/MM/DD", "YMD", /^(\d\d)[/.](\d\d?)[/.](\d\d?)$/),
  spelling("DDMMYYYY", "DMY", /^(\d\d)(\d\d)(\d\d|\d{4})$/),
  spelling("MMDDYYYY", "MDY", /^(\d\d)(\d\d)(\d\d|\d{4})$/),
];

/** The date formats that have the same order of day, month and year as `format`. Without `format`, the common ones. */
export function dateSpellings(format?: string): Spelling[] {
  if (format === undefined) return [...UNAMBIGUOUS, ...COMMON];
  const named = format
    .toUpperCase()
    .replace(/[^A-Z]/g, "")
    .replace(/(.)\1+/g, "$1");
  const fitting = [...COMMON, ...RARE].filter(({ order }) => order === named);
  return fitting.length > 0 ? [...UNAMBIGUOUS, ...fitting] : [];
}

function monthOf(text: string): number {
  if (/^\d/.test(text)) return Number(text);
  const start = withoutAccents(text);
  const [first, ...others] = MONTHS.filter(({ name }) => name.startsWith(start));
  return first && others.every(({ month }) => month === first.month) ? first.month : Number.NaN;
}

function isoDate(yearText: string, monthText: string, dayText: string): string | undefined {
  const century = Number(yearText) < FIRST_YEAR_OF_1900S ? 2000 : 1900;
  const year = Number(yearText) + (yearText.length === 2 ? century : 0);
  const month = monthOf(monthText);
  const date = new Date(Date.UTC(year, month - 1, Number(dayText)));
  // Date carries the 31st of February over into March.
  const exists = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1;
  return exists ? date.toISOString().slice(0, 10) : undefined;
}

/** Parses a text of unknown type as a date, taking the day to come first if it can. */
export function guessDate(text: string): string | undefined {
  for (const { read } of dateSpellings()) {
    const date = read(text);
    if (date) return date;
  }
  return undefined;
}
