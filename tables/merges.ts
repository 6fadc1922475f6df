import { type Cell, cellAt, type Grid, type Range, type Row } from "./grid.js";

/** A merged range, with the one cell that it shows. */
export interface Merge extends Range {
  cell: Cell;
}

/** Returns a function that gives the merged range, if any, that covers a row in this column. */
export function mergesIn(grid: Grid, column: number): (row: number) => Merge | undefined {
  const ranges = grid.merges
    .filter(({ left, right }) => left <= column && column <= right)
    .sort((a, b) => a.top - b.top);
  return (row) => {
    const range = lastUpTo(ranges, row, ({ top }) => top);
    return range && row <= range.bottom ? withCell(grid.rows, range) : undefined;
  };
}

export function withCell(rows: Row[], range: Range): Merge {
  const first = lastUpTo(rows, range.top, ({ number }) => number);
  return { ...range, cell: first?.number === range.top ? cellAt(first, range.left) : "" };
}

/** A binary search for the last of the sorted items that begins in this row or above it. */
function lastUpTo<Item>(items: Item[], row: number, rowOf: (item: Item) => number): Item | undefined {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const item = items[middle];
    if (item !== undefined && rowOf(item) <= row) low = middle + 1;
    else high = middle;
  }
  return items[low - 1];
}
