import { hasSameValue } from "./cells.js";
import type { Calculate } from "./merge.js";
import { qualify } from "./qualify.js";
import { addressOf } from "./references.js";
import { type Cell, textOf } from "./sheet.js";
import { Workbook } from "./workbook.js";
import { all, first, isTrue } from "./xml.js";

/** These have another result at another time or in another place, in Excel too. */
const VOLATILE = ["NOW", "TODAY", "RAND", "RANDBETWEEN", "RANDARRAY", "CELL", "INFO"].map(
  (name) => `${name}\\(`,
);

/** Calc saves a function that it does not know in lower case. */
const UNKNOWN_FUNCTION = /_xl(?:fn|ws)\.(?:_xlws\.)?([a-z][a-z0-9.]*)\(/;

/** What a formula's result would become. */
export interface Difference {
  cell: string;
  before: string;
  after: string;
  unknownFunction?: string | undefined;
}

export function describeDifference({ cell, before, after, unknownFunction }: Difference): string {
  if (unknownFunction) return `${cell} uses ${unknownFunction}, which this Calc does not know`;
  return `${cell} would be ${after || "empty"}${before && ` and not ${before}`}`;
}

/** Has Calc calculate a copy. Returns the formulas whose results would change, and the copy where it serves as the base. */
export async function tryCopy(
  bytes: Uint8Array,
  calculate: Calculate,
): Promise<{ differences: Difference[]; base?: Uint8Array }> {
  const book = new Workbook(bytes);
  if (book.sheets.every(({ formulas }) => formulas.length === 0)) return { differences: [] };
  const isAltered = [freezeVolatile(book), qualify(book)].includes(true);
  const copy = await calculate(isAltered ? book.save() : bytes);
  const calculated = new Workbook(copy);
  const hasResults = !hasPlaceholders(book);

  const differences = book.sheets.flatMap((sheet, index) => {
    const results = calculated.sheets[index];
    return sheet.formulas.flatMap(([place, cell]): Difference[] => {
      const result = results?.cells.get(place);
      const unknownFunction = UNKNOWN_FUNCTION.exec(result?.formula?.text ?? "")?.[1]?.toUpperCase();
      const isKnown = hasResults && hasResult(cell);
      const differs = isKnown ? !hasSameValue(cell, result) : result?.value === "#NAME?";
      if (!differs && !unknownFunction) return [];
      return [
        {
          cell: `${sheet.name}!${addressOf(place)}`,
          before: isKnown ? textOf(cell) : "",
          after: textOf(result),
          unknownFunction,
        },
      ];
    });
  });
  return isAltered ? { differences } : { differences, base: copy };
}

const hasResult = (cell: Cell) => cell.type === "str" || textOf(cell) !== "";

/** A program that cannot calculate stores 0 for a result, and asks for the workbook to be calculated when it is opened. */
function hasPlaceholders({ root, sheets }: Workbook): boolean {
  const results = sheets.flatMap(({ formulas }) => formulas.map(([, cell]) => textOf(cell)));
  const zeros = results.filter((result) => result === "0" || result === "");
  return isTrue(first(root, "calcPr")?.attributes.fullCalcOnLoad) && zeros.length > results.length / 2;
}

/** Replaces each volatile formula by its stored result, so that those that read it can be compared. */
function freezeVolatile({ root, sheets }: Workbook): boolean {
  const anyOf = (words: string[]) => new RegExp(`(?<![\\w])(${words.join("|")})`, "i");
  const names = all(root, "definedNames", "definedName").filter(({ text }) => anyOf(VOLATILE).test(text));
  const volatile = anyOf([
    ...VOLATILE,
    ...names.map(({ attributes }) => `${attributes.name?.replace(/[.\\?]/g, "\\$&")}(?!\\w)`),
  ]);
  const frozen = sheets.flatMap((sheet) =>
    sheet.formulas
      .filter(([, , text]) => volatile.test(text))
      .map(([place, cell]) => ({ sheet, place, cell })),
  );
  for (const { sheet, place, cell } of frozen)
    sheet.set(place, { ...cell, formula: undefined, marks: undefined });
  return frozen.length > 0;
}
