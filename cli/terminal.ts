import { styleText } from "node:util";
import { escapeControls } from "../task/text.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow";

/** The options that every command has. */
export interface Output {
  json?: boolean;
}

/** Progress and notes go to standard error, so that standard output holds only a command's result. */
export function say(text: string, style?: Style): void {
  const coloured = style && process.stderr.isTTY && process.stderr.hasColors();
  process.stderr.write(
    `${coloured ? styleText(style, escapeControls(text), { validateStream: false }) : escapeControls(text)}\n`,
  );
}

/** Prints a command's result: `value` under --json, else `text`. */
export function print({ json }: Output, value: unknown, text: string): void {
  process.stdout.write(`${escapeControls(json ? JSON.stringify(value, null, 2) : text)}\n`);
}

/** Indents every line. Only Deskhand's own words start at the margin, so untrusted text cannot imitate them. */
export function indent(text: string, margin = "  "): string {
  return margin + text.trim().replaceAll("\n", `\n${margin}`);
}

/** Rows with their columns lined up. The further lines of a last cell stay in its column. */
export function table(rows: string[][]): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column) + 2) ?? [];
  const line = (row: string[]) => {
    const start = row
      .slice(0, -1)
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("");
    return start + (row.at(-1) ?? "").replaceAll("\n", `\n${" ".repeat(start.length)}`);
  };
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** A table of labels and their texts. Labels without a text are left out. */
export function fields(rows: [label: string, text: string | false | null | undefined][]): string {
  return table(rows.flatMap(([label, text]) => (text ? [[label, text]] : [])));
}

/** Formats a time as 2027-01-31 14:05, which is the Swedish locale's format. */
export function clockTime(time: string, timeZone?: string): string {
  return new Date(time).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short", timeZone });
}
