import type { TableOptions } from "../task/batch.js";
import { brief } from "../task/text.js";
import type { ValueType } from "../task/values.js";
import { headerNames, type Wanted } from "./columns.js";
import { readGrid } from "./formats.js";
import { cellAt, isBlank, plainName, textOf } from "./grid.js";
import { findHeader } from "./header.js";

/** A column of a table's file, and what a task makes of it. */
export interface ColumnOutline {
  title: string;
  /** Its first cell. */
  example: string;
  /** Undefined where the task does not read it. */
  use?: { name: string; type: ValueType; isKey: boolean; inLine: boolean } | undefined;
}

/** The titled columns of a file, whatever is wrong with its rows. Without `wanted`, its first row is the header. */
export async function outlineOf(
  path: string,
  wanted: Wanted | undefined,
  options: TableOptions,
): Promise<ColumnOutline[]> {
  const grid = await readGrid(path, wanted ? headerNames(wanted) : [], options);
  const { row: header } = findHeader(grid, wanted ? headerNames(wanted) : []);
  if (!header) return [];
  const first = grid.rows.find(({ number }) => number > header.number);
  return header.columns.flatMap((position) => {
    const title = cellAt(header, position);
    if (isBlank(title)) return [];
    const column = wanted?.columns.find(({ name }) => plainName(name) === plainName(title));
    return {
      title: textOf(title).trim(),
      example: first ? brief(textOf(cellAt(first, position))) : "",
      use: wanted &&
        column && {
          name: column.name,
          type: column.type,
          isKey: wanted.key.includes(column),
          inLine: column.inLine,
        },
    };
  });
}
