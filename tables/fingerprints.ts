// What is remembered of a row after its batch. It is all hashes, so that it holds no cell's text.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Table, TableRow } from "../task/batch.js";
import { guessDate } from "./dates.js";
import { plainName } from "./grid.js";
import { guessNumber, spellNumber } from "./numbers.js";
import { normalizeText } from "./rows.js";

/** 48 bits, so that a collision among 200,000 values is very unlikely. */
const SHORT_HASH = 8;

/** A longer text is neither an amount nor a date, and is not parsed as one. */
const MAX_NUMBER_LENGTH = 40;

/** An amount without decimals looks like an invoice number, so only its column's name tells them apart. */
const AMOUNT_NAME =
  /amount|total|price|cost|quantity|qty|hours|betrag|preis|menge|^(sum|net|gross|tax|vat|rent|fee)$/;
const DOCUMENT_NAME =
  /^(invoice|bill|doc|document|order|receipt|ticket)?(number|num|no|nr|id|ref|reference)?[.#]?$/;

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

export function hashValues({ values, lines }: TableRow): Record<string, string> {
  const hashes = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, sha256(normalizeText(value))]),
  );
  return lines ? { ...hashes, lines: sha256(linesText(lines, (value) => amountOf(value) ?? value)) } : hashes;
}

/**
 * The columns whose value does not match its stored hash in any common format. A column without a hash counts as
 * unchanged.
 */
export function changedColumns(
  { values, written = {}, lines }: TableRow,
  hashes: Record<string, string>,
): string[] {
  const stored = new Map(Object.entries(hashes));
  const changed = (name: string, spellings: Iterable<string>) => {
    for (const text of spellings) if (!stored.has(name) || sha256(text) === stored.get(name)) return false;
    return true;
  };
  const raw = new Map(Object.entries(written));
  const columns = Object.entries(values).filter(([name, value]) =>
    changed(name, spellingsOf(value, raw.get(name))),
  );
  return [
    ...columns.map(([name]) => name),
    ...(lines && changed("lines", spellingsOfLines(lines)) ? ["lines"] : []),
  ];
}

function* spellingsOf(value: string, written = value): Generator<string> {
  yield normalizeText(value);
  yield normalizeText(written);
  const amount = amountOf(normalizeText(value));
  if (amount) yield* spellNumber(amount);
}

/**
 * Lines do not keep their cells as written, so their dates are also tried in the formats that they may have had before
 * the column got a type.
 */
function* spellingsOfLines(lines: Record<string, string>[]): Generator<string> {
  for (const date of ["$&", "$3.$2.$1", "$3/$2/$1", "$2/$3/$1", "$3-$2-$1"]) {
    for (const iso of [/^(\d{4})-(\d\d)-(\d\d)$/, /^(\d{4})-0?(\d\d?)-0?(\d\d?)$/]) {
      yield linesText(lines, (value) => amountOf(value) ?? value.replace(iso, date));
    }
  }
}

/** Parses a text as an amount. A text with leading zeros is a code, in which the zeros matter. */
function amountOf(text: string): string | undefined {
  return text.length > MAX_NUMBER_LENGTH || /^\D*0\d/.test(text) ? undefined : guessNumber(text);
}

/**
 * A canonical text for a row's lines. It does not depend on the order of lines or columns, or on how the task writes a
 * column's name.
 */
function linesText(lines: Record<string, string>[], plain: (value: string) => string): string {
  const texts = lines.map((line) => {
    const cells = Object.entries(line).map(([name, value]) =>
      JSON.stringify([plainName(name), plain(normalizeText(value))]),
    );
    return [...new Set(cells)].sort().join();
  });
  return texts.sort().join("\n");
}

/**
 * Hashes of a row by which a likely duplicate is recognised. Columns have their normalised names, such as `netamount`.
 */
export const Fingerprint = z.object({
  id: z.string(),
  /** A short hash of each value, after `loose` has normalised it. */
  values: z.record(z.string(), z.string()),
  /** The columns of the row's key. */
  key: z.array(z.string()),
  /** If the row had no key, the columns whose values look like a document number, the likeliest first. */
  identifiers: z.array(z.string()),
});
export type Fingerprint = z.infer<typeof Fingerprint>;

export function fingerprintOf(
  row: TableRow,
  { key, types }: { key: string[]; types: Table["types"] },
): Fingerprint {
  const identifiers = Object.entries(key.length > 0 ? {} : row.values)
    .filter(([name]) => !Object.hasOwn(types, name) || types[name] === "file")
    .map(([name, value]) => ({
      name: plainName(name),
      rank: identifierRank(plainName(name), normalizeText(value)),
    }))
    .filter(({ rank }) => rank > 0)
    .sort((a, b) => b.rank - a.rank);
  return {
    id: row.id,
    values: looseHashes(row),
    key: key.map(plainName),
    identifiers: [...new Set(identifiers.map(({ name }) => name))],
  };
}

function identifierRank(name: string, value: string): number {
  const isNumber = guessNumber(value) !== undefined;
  const isDateOrAmount = isNumber
    ? !/^\d+$/.test(value) || AMOUNT_NAME.test(name)
    : guessDate(value) !== undefined;
  if (!/\d/.test(value) || isDateOrAmount) return 0;
  if (DOCUMENT_NAME.test(name)) return 4;
  if (/\s/.test(value)) return 1;
  return /^[1-9]\d*$/.test(value) ? 2 : 3;
}

function looseHashes({ values, lines }: TableRow): Record<string, string> {
  const short = (text: string) => createHash("sha256").update(text).digest("base64url").slice(0, SHORT_HASH);
  const hashes = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [plainName(name), short(loose(value))]),
  );
  return lines ? { ...hashes, lines: short(linesText(lines, loose)) } : hashes;
}

/** A value without its leading zeros, trailing decimal zeros, case and separators. */
function loose(value: string): string {
  const text = normalizeText(value).normalize("NFKC");
  const spelled =
    text.length > MAX_NUMBER_LENGTH || !/\d/.test(text) ? undefined : (guessNumber(text) ?? guessDate(text));
  return (
    spelled ??
    text
      .toLowerCase()
      .replace(/(?<!\d)0+(?=\d)/g, "")
      .replace(/[^\p{L}\p{M}\p{N}]/gu, "")
  );
}

interface Twin {
  row: TableRow;
  /** The id of the earlier row. */
  twin: string;
  /** The one column in which they differ, if any. */
  differs?: string;
}

/**
 * Finds the rows that have a new id but are probably duplicates of rows entered earlier. All `rows` are from one table.
 */
export function findTwins(rows: TableRow[], earlier: Fingerprint[], keyed: boolean): Twin[] {
  const [ids, earlierIds] = [new Set(rows.map(({ id }) => id)), new Set(earlier.map(({ id }) => id))];
  // An earlier row that is still in this table under its own id cannot be the twin of a new row.
  const absent = earlier.filter(({ id }) => !ids.has(id));
  const added = absent.length > 0 ? rows.filter(({ id }) => !earlierIds.has(id)) : [];
  const [sample] = added;
  if (!sample) return [];
  const names = new Map(
    [...Object.keys(sample.values), ...(sample.lines ? ["lines"] : [])]
      .toReversed()
      .map((name) => [plainName(name), name]),
  );
  const fresh = added.map((row) => ({ row, values: looseHashes(row) }));
  const found = new Map<TableRow, Twin>();

  for (const { shared, candidates } of groupsOf(absent, [...names.keys()], identifierFinder(earlier))) {
    // Each pass leaves out one column, and so finds the rows that differ in only that column.
    for (const left of [undefined, ...shared]) {
      const compared = shared.filter((name) => name !== left);
      const joined = (values: Record<string, string>) => compared.map((name) => values[name]).join("");
      const eligible = candidates.filter(
        ({ identifier }) =>
          left === undefined ||
          (identifier.length > 0 && identifier.every((name) => compared.includes(name))),
      );
      const index = new Map(eligible.map(({ id, values }) => [joined(values), id]));
      const differs = left === undefined ? undefined : names.get(left);
      for (const { row, values } of index.size > 0 ? fresh : []) {
        const twin = index.get(joined(values));
        if (twin === undefined) continue;
        if (differs === undefined) found.set(row, { row, twin });
        else if (!found.has(row) && !(keyed && isInKey(row, differs))) found.set(row, { row, twin, differs });
      }
    }
  }
  return added.flatMap((row) => found.get(row) ?? []);
}

/** Whether a column is part of the row's key. Rows that differ in such a column are different rows. */
function isInKey({ key, values }: TableRow, name: string): boolean {
  return ` | ${key} | `.includes(` | ${normalizeText(values[name] ?? "")} | `);
}

/** Groups earlier rows by the columns that they share with the table. */
function groupsOf(
  earlier: Fingerprint[],
  columns: string[],
  identifierOf: (fingerprint: Fingerprint) => string[],
) {
  const groups = new Map<
    string,
    { shared: string[]; candidates: (Fingerprint & { identifier: string[] })[] }
  >();
  for (const fingerprint of earlier) {
    const shared = columns.filter((name) => Object.hasOwn(fingerprint.values, name));
    const identifier = identifierOf(fingerprint);
    // Rows of two unrelated tables may well share a column such as the supplier, and nothing else.
    const related =
      shared.length >= Math.min(columns.length, Object.keys(fingerprint.values).length) ||
      identifier.some((name) => shared.includes(name));
    if (shared.length === 0 || !related) continue;
    const group = groups.get(shared.join()) ?? { shared, candidates: [] };
    group.candidates.push({ ...fingerprint, identifier });
    groups.set(shared.join(), group);
  }
  return groups.values();
}

/**
 * Returns a function that gives the columns that identify an earlier row: its key, or else its likeliest identifier
 * that no other row has. Only one identifier counts, since next month's rent has a new invoice number but the same
 * contract number.
 */
function identifierFinder(earlier: Fingerprint[]): (fingerprint: Fingerprint) => string[] {
  const firsts = new Map<string, Fingerprint["values"]>();
  const repeated = new Set<string>();
  for (const { values, identifiers } of earlier) {
    for (const name of identifiers) {
      const cell = `${name} ${values[name]}`;
      const first = firsts.get(cell) ?? values;
      // The same row may be remembered under two task names.
      if (Object.entries(first).some(([other, hash]) => (values[other] ?? hash) !== hash)) repeated.add(cell);
      firsts.set(cell, first);
    }
  }
  return ({ key, values, identifiers }) =>
    key.length > 0 ? key : identifiers.filter((name) => !repeated.has(`${name} ${values[name]}`)).slice(0, 1);
}
