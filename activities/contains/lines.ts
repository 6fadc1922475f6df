import type { DataRecord } from "./closest.js";
import type { Value } from "./whole.js";

/** A comma comes last, as the likeliest to be part of a value. */
const SEPARATORS = ["\t", ";", "|", ","];

/** The records of CSV or of plain text, which are its lines. */
export function lineRecords(body: string): DataRecord[] {
  const [first = ""] = body.trimStart().split("\n", 1);
  const bare = first.replace(/"[^"]*"/g, "x");
  // The commas of a number or a sentence do not make CSV.
  const separator = SEPARATORS.find((mark) =>
    mark === "," ? /\D,\S|,[^\d\s]/.test(bare) : bare.includes(mark),
  );
  const { own, lines } = separator ? { own: [], lines: csvLines(body, separator) } : textLines(body);
  return [{ list: 0, values: own }, ...lines.map((values) => ({ parent: 0, list: 1, values }))];
}

function csvLines(body: string, separator: string): Value[][] {
  const field = new RegExp(
    `(?:"([^"]*(?:""[^"]*)*)")?([^${separator}\r\n]*)([${separator}]|\r\n?|\n|$)`,
    "g",
  );
  const rows: string[][] = [[]];
  for (const [, quoted = "", rest = "", ending] of body.trim().matchAll(field)) {
    rows.at(-1)?.push(quoted.replaceAll('""', '"') + rest);
    if (ending === "") break;
    if (ending !== separator) rows.push([]);
  }
  const [headings] = rows;
  return rows.map((cells) => [
    ...cells.map((text, column) => ({ text, name: cells === headings ? undefined : headings?.[column] })),
    { text: cells.join(separator), separator },
  ]);
}

/** Lines such as "Vendor: Acme" are the fields of one record, unless a label repeats: then each repeat begins another. */
function textLines(body: string): { own: Value[]; lines: Value[][] } {
  const lines = body.split(/[\r\n]+/).filter((line) => line.trim() !== "");
  const valuesOf = (line: string) => line.split(/\s{2,}/).map((text) => ({ text }));
  const labels = lines.map((line) => /^[^\d:]{1,40}:(?!\S)/.exec(line)?.[0]);
  const known = labels.filter((label) => label !== undefined);
  if (2 * known.length <= lines.length) return { own: [], lines: lines.map(valuesOf) };
  if (new Set(known).size === known.length) return { own: lines.flatMap(valuesOf), lines: [] };

  const groups: string[][] = [[]];
  const seen = new Set<string>();
  for (const [index, line] of lines.entries()) {
    const label = labels[index];
    if (label && seen.has(label)) {
      groups.push([]);
      seen.clear();
    }
    if (label) seen.add(label);
    groups.at(-1)?.push(line);
  }
  return { own: [], lines: groups.map((group) => group.flatMap(valuesOf)) };
}
