/** A number that stands whole in a text. */
export interface Amount {
  /** The same for every spelling of one number, such as `-1250.5`. */
  number: string;
  /** Its digits and separators as they were written. */
  spelling: string;
  currency?: string | undefined;
}

const CURRENCY = String.raw`\p{Sc}|EUR|USD|GBP|CHF|CAD|AUD|JPY|CNY|INR|SEK|NOK|DKK|PLN`;
const MINUS = "[-−–]";

/** Digits that spaces group, unless they begin with the end of a code or a date, or else any run of digits and separators. */
const DIGITS =
  /(?<![\p{L}\d][-/]?|\d[.,:])[1-9]\d{0,2}(?: \d{3}){1,6}(?!\d)(?:[.,]\d+)?|\d[\d.,'’]*(?<=\d)/gu;
const BEFORE = new RegExp(
  String.raw`(?<open>\()?(?<sign>${MINUS}|^${MINUS} )?(?:(?<currency>${CURRENCY}) ?(?<inner>${MINUS})?)?$`,
  "u",
);
const AFTER = new RegExp(
  String.raw`^(?<round>[.,]${MINUS}{1,2})?(?<sign>-(?![\p{L}\d-]))?(?: ?(?<currency>${CURRENCY})(?! ?\d))?(?<close>\))?`,
  "u",
);
/** Enough for a bracket, a sign, a currency and the character beyond them. */
const CONTEXT = 10;
const LONGEST = 60;

const WITH_POINT = /^(\d+|\d{1,3}(?:,\d{2})*(?:,\d{3})+|\d{1,3}(?:['’ ]\d{3})+)(?:\.(\d+))?$/;
const WITH_COMMA = /^(\d+|\d{1,3}(?:[.'’ ]\d{3})+)(?:,(\d+))?$/;

/** Whether a spelling such as 1.250 is thousands in one country and a fraction in another. */
export function isDoubtful(spelling: string): boolean {
  return /^[1-9]\d{0,2}\.\d{3}$/.test(spelling);
}

/** The amount that a text is, if it is nothing else. */
export function asAmount(text: string): Amount | undefined {
  const [amount, another] = amountsIn(text);
  if (!amount || another) return undefined;
  const rest = text.replace(amount.spelling, "").replace(amount.currency ?? "", "");
  return /^[-−–+ ]*$|^\( ?\)$/.test(rest) && (amount.number.startsWith("-") || !rest.includes("("))
    ? amount
    : undefined;
}

/** Leaves out the digits in a code, a date or a time. */
export function* amountsIn(text: string): Generator<Amount> {
  for (const { 0: spelling, index } of text.matchAll(DIGITS)) {
    const end = index + spelling.length;
    const amount = read(
      text.slice(Math.max(0, index - CONTEXT), index),
      spelling,
      text.slice(end, end + CONTEXT),
    );
    if (amount) yield amount;
    // Digits and commas that make no one number, such as 16,17,18, are a list.
    else if (!numberOf(spelling, false) && !/[^\d,]|,,/.test(spelling))
      for (const item of spelling.split(",")) yield { number: item, spelling: item };
  }
}

function read(left: string, spelling: string, right: string): Amount | undefined {
  const [before, after] = [BEFORE.exec(left), AFTER.exec(right)];
  const [ahead, behind] = [before?.groups ?? {}, after?.groups ?? {}];
  const currency = ahead.currency ?? behind.currency;
  const outsideLeft = left.slice(0, before?.index) + (ahead.open ?? "");
  const outsideRight = (behind.close ?? "") + right.slice(after?.[0].length);
  // A symbol may follow letters, as in US$5.
  const followsSymbol = !ahead.sign && /\p{Sc}/u.test(ahead.currency ?? "");
  if (!followsSymbol && /[\p{LC}\d][/_]?$|\d:$|(?:^|[ \d])\.$/u.test(outsideLeft)) return undefined;
  if (/^[-–/_]?[\p{LC}\d]|^:\d/u.test(outsideRight) && !(currency && outsideRight.startsWith("/")))
    return undefined;

  const number = numberOf(spelling, Boolean(behind.round) || /€|EUR/.test(behind.currency ?? ""));
  if (number === undefined) return undefined;
  // Ledgers write a credit as (12.00), while "Acme (114)" only adds a number to a name.
  const bracketed = ahead.open && behind.close && (currency || /\D/.test(spelling));
  const negative = (ahead.sign || ahead.inner || behind.sign || bracketed) && number !== "0";
  return { number: negative ? `-${number}` : number, spelling, currency };
}

/** Zeros in front are kept, since 008 is a code and not the number 8. */
function numberOf(spelling: string, pointGroups: boolean): string | undefined {
  if (spelling.length > LONGEST) return undefined;
  const commaFirst = (pointGroups && isDoubtful(spelling)) || spelling.startsWith("0,");
  const [, whole, fraction = ""] =
    (commaFirst ? undefined : WITH_POINT.exec(spelling)) ?? WITH_COMMA.exec(spelling) ?? [];
  return whole && `${whole.replace(/\D/g, "")}.${fraction}`.replace(/\.?0*$/, "");
}
