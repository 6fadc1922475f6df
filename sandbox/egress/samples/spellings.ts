import type { RowValue } from "../../../task/grant.js";
import { isDate, isNumber, plainText } from "../../../task/values.js";

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

const DATE_ORDERS = [
  "YYYY MM DD",
  "DD MM YYYY",
  "MM DD YYYY",
  "D M YYYY",
  "M D YYYY",
  "DD MM YY",
  "MM DD YY",
];
const DATE_FORMATS = [
  ...["-", "/", ".", ""].flatMap((sign) => DATE_ORDERS.map((order) => order.replaceAll(" ", sign))),
  ...["MMM", "MMMM"].flatMap((month) =>
    ["D", "DD"].flatMap((day) => [`${day} ${month} YYYY`, `${day}-${month}-YYYY`, `${month} ${day}, YYYY`]),
  ),
];

/** A date that is sent as an object has a field for each of these parts. */
const DATE_PARTS: Record<string, string> = { year: "YYYY", month: "M", day: "D" };

/** The number formats, named by their decimal separator. `1.250` means a different number in each. */
const NUMBER_FORMATS = {
  point: /^(-?(?:0|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d*))(?:\.(\d+))?$/,
  comma: /^(-?(?:0|[1-9]\d{0,2}(?:[.' ]\d{3})+|[1-9]\d*))(?:,(\d+))?$/,
};

/** The names of all the formats in which a field's text equals this value. */
export function spellingsOf(
  field: { name: string; text: string },
  value: string,
  type: RowValue["type"],
): string[] {
  const [text, wanted] = [plainText(field.text), plainText(value)];
  if (isDate(wanted)) return dateSpellings(field.name, text, wanted);
  const literal = text === wanted ? ["text"] : [];
  if (!isNumber(wanted)) return literal;
  const meant = scaled(...split(wanted), 0);
  const formats = Object.entries(NUMBER_FORMATS).flatMap(([name, format]) => {
    const [, whole, fraction] = format.exec(text) ?? [];
    return whole !== undefined && scaled(whole, fraction, 0) === meant ? name : [];
  });
  const isCents = type === "number" && wanted.includes(".") && text === scaled(...split(wanted), 2);
  return [...formats, ...(isCents ? ["cents"] : [])];
}

function split(number: string): [whole: string, fraction: string | undefined] {
  const [whole = "", fraction] = number.split(".");
  return [whole, fraction];
}

/**
 * Multiplies a number by a power of ten and trims its zeros. It works on text, since a double would round a long
 * number.
 */
function scaled(whole: string, fraction = "", power: number): string {
  const digits = fraction.padEnd(power, "0");
  const before = (whole.replace(/[^\d-]/g, "") + digits.slice(0, power)).replace(/^(-?)0+(?=\d)/, "$1");
  return `${before}.${digits.slice(power)}`.replace(/\.?0*$/, "");
}

function dateSpellings(name: string, text: string, date: string): string[] {
  const [year = "", month = "", day = ""] = date.split("-");
  const monthName = MONTHS[Number(month) - 1] ?? "";
  const tokens: Record<string, string> = {
    YYYY: year,
    YY: year.slice(2),
    MMMM: monthName,
    MMM: monthName.slice(0, 3),
    MM: month,
    M: String(Number(month)),
    DD: day,
    D: String(Number(day)),
  };
  const part = DATE_PARTS[/(year|month|day)\W*$/i.exec(name)?.[1]?.toLowerCase() ?? ""];
  const shown = part ? text.replace(/^0/, "") : text.replace(/[ T]\d\d:\d\d[\d:.+Z-]*$/, "");
  // A quick way out: most fields are not dates, and there are dozens of formats to try.
  if (!part && !shown.includes(year.slice(2))) return [];
  return (part ? [part] : DATE_FORMATS).filter(
    (format) => format.replace(/Y+|M+|D+/g, (token) => tokens[token] ?? token) === shown,
  );
}
