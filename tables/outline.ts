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
  /** The column's first cell. */
  example: string;
  /** How the task uses the column. Undefined if it does not. */
  use?: { name: string; type: ValueType; isKey: boolean; inLine: boolean } | undefined;
}

/**
 * Lists the titled columns of a file, even if its rows have mistakes. Without `wanted`, the first row is the header.
 */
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
