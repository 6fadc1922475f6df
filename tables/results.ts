import { stringify } from "csv-stringify/sync";
import type { Row } from "../task/batch.js";

const RESULT_COLUMNS = ["row", "key", "state", "by", "reason", "output", "usd", "task"];

/** A negative number begins like a formula, but needs no escaping. */
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

/**
 * Streams the text of results.csv, escaped so that a spreadsheet runs no cell as a formula. `columns` are the names of
 * the rows' values, and `outputs` those of their output's fields.
 */
export async function* resultsCsv(
  { columns, outputs }: { columns: string[]; outputs: string[] },
  rows: AsyncIterable<Row>,
): AsyncGenerator<string> {
  const header = [
    ...RESULT_COLUMNS,
    ...columns.map((name) => (RESULT_COLUMNS.includes(name) ? `input ${name}` : name)),
  ];
  // Without a byte order mark, Excel reads UTF-8 as Windows-1252.
  yield `\ufeff${line([...header, ...outputs.map((name) => (header.includes(name) ? `output ${name}` : name))])}`;
  for await (const { row, key, state, by, reason, output, usd, task, values } of rows) {
    const result = output === null ? "" : JSON.stringify(output);
    yield line([
      row,
      key,
      state,
      by,
      reason,
      result,
      usd.toFixed(4),
      task,
      ...columns.map((name) => values[name]),
      ...outputs.map((name) => fieldOf(output, name)),
    ]);
  }
}

function fieldOf(output: Row["output"], name: string): string {
  if (typeof output !== "object" || output === null || Array.isArray(output) || !Object.hasOwn(output, name))
    return "";
  const field = output[name];
  return typeof field === "string" ? field : JSON.stringify(field);
}

function line(cells: unknown[]): string {
  const string = (text: string) => ({
    // In much of Europe a spreadsheet splits at semicolons, so a formula could also begin in the middle of one of our
    // cells.
    value: text.replace(/[;\t\r\n](?=[ "]*[=+@-])/g, "$&'"),
    escape_formulas: !NEGATIVE_NUMBER.test(text),
  });
  return stringify([cells], {
    escape_formulas: true,
    record_delimiter: "windows",
    cast: { string },
    quoted_match: /[\r\n]/,
  });
}
