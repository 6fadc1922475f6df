import type { Table, TableRow } from "../../task/batch.js";
import { brief, count } from "../../task/text.js";

/** A request is read in a terminal or a chat, and travels in Temporal's history. */
const ROWS_SHOWN = 50;

/** What a person is asked before a batch runs these rows. */
export function describeTable(
  id: string,
  { spec, columns, rules, leftOut }: Table,
  rows: TableRow[],
): string {
  const line = (cells: unknown[]) => cells.map((cell) => JSON.stringify(cell)).join(" ");
  const shown = rows
    .slice(0, ROWS_SHOWN)
    .map(({ row, values, lines }) =>
      brief(line([row, ...columns.map((name) => values[name]), ...(lines ?? [])]), 500),
    );
  const shared = Object.entries(spec.inputs).map(([name, value]) => `${name} ${JSON.stringify(value)}`);
  return [
    `Approve ${count(rows.length, "row")} of ${brief(spec.name)}. A kind of save that nobody has approved yet is shown to you once. After that, each row saves its own values in the same way without asking.`,
    shared.length > 0 && `In every row: ${brief(shared.join(", "), 1000)}`,
    (rules.again || rules.redo.length > 0) && "This includes rows that an earlier batch has entered.",
    ...leftOut,
    `row ${line(columns)}`,
    ...shown,
    rows.length > shown.length &&
      `And ${rows.length - shown.length} more. The console shows all, as does: deskhand status ${id} --json`,
  ]
    .filter(Boolean)
    .join("\n");
}
