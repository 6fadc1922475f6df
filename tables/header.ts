import { didYouMean, InputError } from "../task/errors.js";
import { brief } from "../task/text.js";
import type { Column, Wanted } from "./columns.js";
import { type Cell, isBlank, plainName, textOf } from "./grid.js";

export class UnknownColumn extends InputError {
  constructor(
    message: string,
    /** Where a routine or a look-up names it. */
    readonly place?: string,
  ) {
    super(message);
  }
}

/** Where the header in `row` has a column. It is nowhere only if `--input` gives it. */
export function positionOf(header: Cell[], row: number, column: Column, wanted: Wanted): number | undefined {
  const { name, given, place } = column;
  const [position, second] = header.flatMap((cell, index) =>
    plainName(cell) === plainName(name) ? [index] : [],
  );
  if (second !== undefined) throw new InputError(`Its header in row ${row} has two columns "${name}".`);
  if (position !== undefined || given !== undefined) return position;

  const titles = header.map(textOf).filter((title) => !isBlank(title));
  const taken = wanted.columns.map((other) => plainName(other.name));
  const spare = titles.filter((title) => !taken.includes(plainName(title)));
  // The goal and a routine often name the same columns, so there a misspelling is near one that is taken.
  const near = place === undefined && wanted.inputs.includes(name) ? spare : titles;
  throw new UnknownColumn(
    `Its header in row ${row} (${brief(titles.join(", "), 200)}) has no column "${name}".${didYouMean(name, near)} ${adviceFor(column, wanted)}`,
    place,
  );
}

function adviceFor(column: Column, { inputs, key }: Wanted): string {
  if (inputs.includes(column.name))
    return `Name a column so, or give all rows one value with --input ${column.name}=…`;
  if (key.includes(column)) return "--key takes a column's name, as does table.key.";
  return `table.${column.inLine ? "lines" : "types"} takes the names of columns.`;
}
