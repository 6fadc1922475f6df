import type { TableRow } from "../task/batch.js";
import type { Spec } from "../task/spec.js";
import { placeholders } from "../task/template.js";
import type { Wanted } from "./columns.js";

/** A longer value is prose, and searching it for every other value would take too long. */
const MAX_MARK_LENGTH = 100;

/**
 * Returns a function that gives the inputs by which a check could tell a row from all others. These are the row's key
 * or, if the task uses too little of the key, any column that never repeats. A value that is part of another is left
 * out if a check searches text, since that would find A-1 in A-17.
 */
export function markFinder(
  rows: TableRow[],
  { inputs, key }: Wanted,
  spec: Spec,
): (row: TableRow) => string[] {
  const isUnique = uniqueness(rows);
  const neverRepeat = (names: string[]) => rows.every((row) => isUnique(row, names));
  const keyed = inputs.filter((name) => key.some(({ names }) => names.includes(name)));
  const candidates =
    keyed.length > 0 && neverRepeat(keyed) ? keyed : inputs.filter((name) => neverRepeat([name]));
  const exact = spec.checks.some((check) => "lookUp" in check) ? inputs : matchedWhole(spec);

  const columns = candidates.flatMap((name) => {
    const values = new Set(rows.map(({ values }) => values[name] ?? ""));
    if ([...values].some(({ length }) => length > MAX_MARK_LENGTH)) return [];
    return [{ name, ambiguous: exact.includes(name) ? new Set<string>() : substringsOfOthers(values) }];
  });
  return (row) => {
    const marks = columns
      .filter(({ name, ambiguous }) => row.values[name] && !ambiguous.has(row.values[name]))
      .map(({ name }) => name);
    // The rest of the key must still be unique. If only the supplier is left, a check would find another of its
    // invoices.
    return candidates !== keyed || isUnique(row, marks) ? marks : [];
  };
}

/** The inputs that an `http` check matches as whole values. One in a query is likely a search. */
function matchedWhole(spec: Spec): string[] {
  const templates = spec.checks.flatMap((check) =>
    "http" in check
      ? [check.http.split("?")[0], ...check.contains.filter((entry) => /^\s*\{\{[^{}]+\}\}\s*$/.test(entry))]
      : [],
  );
  return placeholders({ ...spec, goal: templates.join(" "), open: undefined, checks: [] }).inputs;
}

/** Returns a function that tells whether a row's values in the given columns are unique in the table. */
function uniqueness(rows: TableRow[]): (row: TableRow, names: string[]) => boolean {
  const repeats = new Map<string, Set<TableRow>>();
  function repeating(names: string[]): Set<TableRow> {
    const firsts = new Map<string, TableRow>();
    const found = new Set<TableRow>();
    for (const row of rows) {
      const values = names.map((name) => row.values[name]).join("\0");
      const first = firsts.get(values);
      if (first) found.add(first).add(row);
      else firsts.set(values, row);
    }
    repeats.set(names.join("\0"), found);
    return found;
  }
  return (row, names) => !(repeats.get(names.join("\0")) ?? repeating(names)).has(row);
}

function substringsOfOthers(values: Set<string>): Set<string> {
  const lengths = new Set([...values].map(({ length }) => length));
  const parts = new Set<string>();
  for (const value of values) {
    for (const length of lengths) {
      for (let from = 0; length < value.length && from + length <= value.length; from++) {
        const part = value.slice(from, from + length);
        if (values.has(part)) parts.add(part);
      }
    }
  }
  return parts;
}
