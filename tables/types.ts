import { posix, win32 } from "node:path";
import { InputError } from "../task/errors.js";
import { brief } from "../task/text.js";
import { ValueType } from "../task/values.js";
import { dateSpellings } from "./dates.js";
import { type Cell, isBlank, textOf, valueCell } from "./grid.js";
import { currencyOf, numberSpellings, withDecimals, workbookNumber } from "./numbers.js";
import { refuseProblems } from "./problems.js";
import type { Spelling } from "./spelling.js";

export interface TypedColumn {
  name: string;
  type: ValueType;
  /** What follows `date` or `number` in the task file. */
  format?: string;
}

/** Names the place of a column's cell at the start of a sentence, as in "Row 7". */
type Place = (index: number) => string;

/** Reads an entry of `table.types`. */
export function parseType(name: string, declared = "text"): TypedColumn {
  const [type, format] = declared.split(/ +(.*)/);
  const column = { name, type: ValueType.parse(type), format };
  if (format !== undefined && spellingsOf(column).length === 0) {
    const examples =
      type === "date" ? "date DD.MM.YYYY or date MM/DD/YYYY" : "number 1.234,56 or number 1,234.56";
    throw new InputError(
      `The type of "${name}" is "${declared}", which names no spelling. Write it like ${examples}.`,
    );
  }
  return column;
}

function spellingsOf({ type, format }: TypedColumn): Spelling[] {
  return type === "date" ? dateSpellings(format) : numberSpellings(format);
}

/** The values of all cells of a column: text as it is, a date as ISO, a number as `-1250.50`, a file as its path. */
export function readColumn(column: TypedColumn, cells: Cell[], place: Place): string[] {
  switch (column.type) {
    case "text":
      return cells.map(textOf);
    case "file":
      return readPaths(column, cells, place);
    case "date":
      return readFormatted(column, cells, place);
    case "number": {
      const values = readFormatted(column, cells, place);
      if (column.format === undefined) refuseMixedCurrencies(column, cells, place);
      return values;
    }
  }
}

function readPaths({ name }: TypedColumn, cells: Cell[], place: Place): string[] {
  const paths = cells.map((cell) => textOf(cell).trim());
  refuseProblems(
    paths.flatMap((path, index) =>
      win32.isAbsolute(path)
        ? `${place(index)} has "${brief(path)}" in "${name}", which is not a path relative to the table.`
        : [],
    ),
  );
  return paths.map((path) => path && posix.normalize(path.replaceAll("\\", "/")));
}

/** The value of a cell that needs no parsing, since it is empty or a workbook stores it as a date or a number. */
function storedValue(cell: Cell, type: ValueType): string | undefined {
  const { date, number, decimals = 0 } = valueCell(cell) ?? {};
  if (type === "date" && date !== undefined) return date;
  if (type === "number" && number !== undefined) return withDecimals(workbookNumber(number), decimals);
  return isBlank(cell) ? "" : undefined;
}

/**
 * Parses a column of dates or numbers. Each cell rules out the formats that it does not fit, and the remaining formats
 * must agree on every cell.
 */
function readFormatted(column: TypedColumn, cells: Cell[], place: Place): string[] {
  const { name, type, format } = column;
  const all = spellingsOf(column);
  const stored = cells.map((cell) => storedValue(cell, type));
  const texts = cells.map(textOf);
  const has = (index: number) => `${place(index)} has "${brief(texts[index] ?? "")}" in "${name}"`;
  const problems: string[] = [];
  const fitting = new Set<string>();
  let left = all;
  let decisive = 0;

  for (const [index, cell] of cells.entries()) {
    const text = textOf(cell);
    // If a spreadsheet turned 1.5 into the first of May, the cell may still look like a number.
    if (type === "number" && valueCell(cell)?.date !== undefined) {
      problems.push(`${has(index)}, which the workbook holds as a date.`);
      continue;
    }
    if (stored[index] !== undefined || fitting.has(text)) continue;
    const fits = ({ read }: Spelling) => read(text) !== undefined;
    const rest = left.filter(fits);
    if (rest.length > 0) {
      if (rest.length < left.length) decisive = index;
      left = rest;
      fitting.add(text);
    } else if (all.some(fits)) {
      const other = `"${brief(texts[decisive] ?? "")}" of ${place(decisive).toLowerCase()}`;
      problems.push(`${has(index)}, which is not spelled like the ${other}.`);
    } else {
      problems.push(`${has(index)}, which is no ${type}${format ? ` like ${format}` : ""}.`);
    }
  }
  refuseProblems(problems);

  const values = new Map<string, string>();
  for (const text of fitting) {
    const readings = left.map(({ read }) => read(text));
    const distinct = [...new Set(readings)];
    if (distinct.length > 1) {
      const suggestions = left.map((spelling) => `"${type} ${spelling.name}"`).join(" or ");
      const index = texts.findIndex((each, at) => each === text && stored[at] === undefined);
      throw new InputError(
        `${has(index)}, which is ambiguous: it may be ${distinct.join(" or ")}. Under table.types, give it the type ${suggestions}.`,
      );
    }
    values.set(text, distinct[0] ?? "");
  }
  return texts.map((text, index) => stored[index] ?? values.get(text) ?? "");
}

/** Parsing drops the currency, so an amount in dollars among euros would be entered as euros. */
function refuseMixedCurrencies({ name }: TypedColumn, cells: Cell[], place: Place): void {
  const currencies = cells.map((cell) => currencyOf(textOf(cell)));
  const first = currencies.findIndex(Boolean);
  const other = currencies.findIndex((currency) => currency && currency !== currencies[first]);
  if (other < 0) return;
  throw new InputError(
    `${place(other)} has ${currencies[other]} in "${name}", and ${place(first).toLowerCase()} has ${currencies[first]}. If the currency may be dropped, give it the type "number 1,234.56" or "number 1.234,56".`,
  );
}
