// What is remembered of a row after its batch. It is all hashes, so that it holds no cell's text.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Table, TableRow } from "../task/batch.js";
import { guessDate } from "./dates.js";
import { plainName } from "./grid.js";
import { guessNumber, spellNumber } from "./numbers.js";
import { sameness } from "./rows.js";

/** 48 bits, so that two of 200,000 values are hardly ever taken for one. */
const SHORT_HASH = 8;

/** A longer text is no amount and no date, and is not worth respelling. */
const MAX_NUMBER_LENGTH = 40;

/** A whole amount looks like an invoice number, so only its column's name tells them apart. */
const AMOUNT_NAME =
  /amount|total|price|cost|quantity|qty|hours|betrag|preis|menge|^(sum|net|gross|tax|vat|rent|fee)$/;
const DOCUMENT_NAME =
  /^(invoice|bill|doc|document|order|receipt|ticket)?(number|num|no|nr|id|ref|reference)?[.#]?$/;

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

export function hashValues({ values, lines }: TableRow): Record<string, string> {
  const hashes = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, sha256(sameness(value))]),
  );
  return lines ? { ...hashes, lines: sha256(linesText(lines, (value) => amountOf(value) ?? value)) } : hashes;
}

/** The columns whose value is not the one that was hashed, in any usual spelling. One without a hash has not changed. */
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
  yield sameness(value);
  yield sameness(written);
  const amount = amountOf(sameness(value));
  if (amount) yield* spellNumber(amount);
}

/** Lines keep no written cells, so their dates are also tried as they may have been before they had a type. */
function* spellingsOfLines(lines: Record<string, string>[]): Generator<string> {
  for (const date of ["$&", "$3.$2.$1", "$3/$2/$1", "$2/$3/$1", "$3-$2-$1"]) {
    for (const iso of [/^(\d{4})-(\d\d)-(\d\d)$/, /^(\d{4})-0?(\d\d?)-0?(\d\d?)$/]) {
      yield linesText(lines, (value) => amountOf(value) ?? value.replace(iso, date));
    }
  }
}

/** Leading zeros make a text a code, in which they count. */
function amountOf(text: string): string | undefined {
  return text.length > MAX_NUMBER_LENGTH || /^\D*0\d/.test(text) ? undefined : guessNumber(text);
}

/** It is the same in whatever order the lines and their columns come, and however the task writes a column's name. */
function linesText(lines: Record<string, string>[], plain: (value: string) => string): string {
  const texts = lines.map((line) => {
    const cells = Object.entries(line).map(([name, value]) =>
      JSON.stringify([plainName(name), plain(sameness(value))]),
    );
    return [...new Set(cells)].sort().join();
  });
  return texts.sort().join("\n");
}

/** Its columns go by their plain names, such as `netamount`. */
export const Fingerprint = z.object({
  id: z.string(),
  /** A short hash of each value in its loose form. */
  values: z.record(z.string(), z.string()),
  /** The columns of its key. */
  key: z.array(z.string()),
  /** Where it had no key: the columns whose values look like a document's number, the likeliest first. */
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
      rank: identifierRank(plainName(name), sameness(value)),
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
  const text = sameness(value).normalize("NFKC");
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

export interface Twin {
  row: TableRow;
  /** The id of the earlier row. */
  twin: string;
  /** The one column in which they differ, if any. */
  differs?: string;
}

/** The rows with a new id that are likely rows which were entered earlier. All `rows` are of one table. */
export function findTwins(rows: TableRow[], earlier: Fingerprint[], keyed: boolean): Twin[] {
  const [ids, earlierIds] = [new Set(rows.map(({ id }) => id)), new Set(earlier.map(({ id }) => id))];
  // An earlier row that is in this table is accounted for.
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
    // Leaving out one column after another finds the rows that differ in just that one, in a pass for each.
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

/** A key says that rows which differ in it are two. */
function isInKey({ key, values }: TableRow, name: string): boolean {
  return ` | ${key} | `.includes(` | ${sameness(values[name] ?? "")} | `);
}

/** Groups earlier rows by the columns that they share with the table. */
function groupsOf(earlier: Fingerprint[], columns: string[], identifierOf: (print: Fingerprint) => string[]) {
  const groups = new Map<
    string,
    { shared: string[]; candidates: (Fingerprint & { identifier: string[] })[] }
  >();
  for (const print of earlier) {
    const shared = columns.filter((name) => Object.hasOwn(print.values, name));
    const identifier = identifierOf(print);
    // Rows of two unrelated tables may well share a column such as the supplier, and nothing else.
    const related =
      shared.length >= Math.min(columns.length, Object.keys(print.values).length) ||
      identifier.some((name) => shared.includes(name));
    if (shared.length === 0 || !related) continue;
    const group = groups.get(shared.join()) ?? { shared, candidates: [] };
    group.candidates.push({ ...print, identifier });
    groups.set(shared.join(), group);
  }
  return groups.values();
}

/**
 * Gives the columns that identify an earlier row: its key, or else its likeliest identifier that no other row has.
 * Only one counts, since next month's rent has a new invoice number but the same contract number.
 */
function identifierFinder(earlier: Fingerprint[]): (print: Fingerprint) => string[] {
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
