import { type Table, unquote } from "./table.js";

/** LibreOffice's numbers for these encodings. It reads Latin-1 as Windows-1252, and UTF-16 by its byte order mark. */
const CHARSETS = { utf8: 76, latin1: 1, utf16le: 65535 };
const TEXT_COLUMN = 2;

/** What Calc would take for a number and so spoil: 00417, +4930123, 12E3, and more digits than a number holds. */
const CODE = /^(0\d+|\+\d+|\d+e\d+|\d{16,})$/i;
/** Where semicolons separate the fields, 1.200 and 1,200 may each mean the other. */
const AMBIGUOUS = /^-?\d{1,3}[.,]\d{3}$/;

/** The flag with which Calc opens a table without its import dialog. A column that holds a code is text. */
export function filterFlag({ encoding, separator, rows }: Table): string {
  const texts = new Set<number>();
  for (const { fields } of rows) {
    for (const [index, field] of fields.entries()) {
      const text = unquote(field).trim();
      if (CODE.test(text) || (separator === ";" && AMBIGUOUS.test(text))) texts.add(index + 1);
    }
  }
  const options = [
    separator.charCodeAt(0),
    '"'.charCodeAt(0),
    CHARSETS[encoding],
    "1", // The first row.
    // Calc reads this list only while it ascends.
    [...texts]
      .sort((a, b) => a - b)
      .map((column) => `${column}/${TEXT_COLUMN}`)
      .join("/"),
    "0", // The desktop's language.
    false, // Quoted fields are text.
    false, // Detect dates and other special numbers.
    true, // Save cells as shown.
    false, // Save formulas rather than their results.
    false, // Trim spaces.
    "0", // Save the current sheet.
    false, // Evaluate formulas, which a file from outside must not get to do.
  ];
  return `--infilter=Text - txt - csv (StarCalc):${options.join(",")}`;
}
