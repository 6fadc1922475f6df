import type { ShownRecord } from "../../sandbox-image/protocol.js";
import { finderOf, tidy, type Value } from "./whole.js";

export interface DataRecord extends ShownRecord {
  values: Value[];
}

export interface Closest {
  found: string[];
  missing: string[];
  /** How many items of one list hold all the texts. It is 1 where only the answer as a whole does. */
  count: number;
  /** The first values of that record, to quote. */
  values: string[];
}

/** More would not fit in a detail. */
const QUOTED_VALUES = 40;

/**
 * The record that comes closest to holding all `texts`. A record holds its own values and those of the records that
 * it is in, so no two items of a list, and no two lists, ever count together.
 */
export function closestRecord(
  shown: DataRecord[],
  texts: string[],
  { key = [], searches = [] }: { key?: string[]; searches?: string[] } = {},
): Closest {
  const records = prepared(shown, searches);
  const wanted = texts.map((text) => ({ text, ...holders(records, text) }));
  const keyed = wanted.filter(({ text }) => key.some((value) => includesKey(text, value)));
  const keyValues = key.map((value) => holders(records, value));
  const heldBy = (index: number, some: Holders[]) => some.filter(({ held }) => held[index]).length;

  // Each term outweighs all that follow it.
  const scores = records.map((_, index) => {
    const isTheRow = heldBy(index, keyed) === keyed.length ? 1 : 0;
    const closeness = isTheRow * (texts.length + 1) + heldBy(index, wanted);
    return closeness * (key.length + 1) + heldBy(index, keyValues);
  });
  const best = scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0));

  const complete = records.map((_, index) => heldBy(index, wanted) === texts.length);
  // The whole answer may have few values of its own, so its items are quoted with it.
  const quoted = records.slice(best, best === 0 ? QUOTED_VALUES : best + 1).flatMap(({ values }) => values);
  return {
    found: wanted.filter(({ held }) => held[best]).map(({ text }) => text),
    missing: wanted.filter(({ held }) => !held[best]).map(({ text }) => text),
    count: countSiblings(records, complete, keyed.length > 0 ? keyed : wanted),
    values: quoted
      .filter(({ text, separator }) => text !== "" && !separator)
      .slice(0, QUOTED_VALUES)
      .map(({ text }) => text),
  };
}

/** Whether a text has a key's value, also as part of a code such as INV-114, but not of another number or word. */
export function includesKey(text: string, value: string): boolean {
  const literal = value.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const wholeWord = String.raw`(?<![\p{L}\d]|\d[.,])${literal}(?![\p{L}\d]|[.,]\d)`;
  return value !== "" && new RegExp(wholeWord, "u").test(text);
}

/** A line such as "Results for 114" repeats the question, and must not lend it to a row. */
function prepared(records: DataRecord[], searches: string[]): DataRecord[] {
  const echoes = searches.filter((text) => tidy(text) !== "").map(finderOf);
  return records.map((record) => ({
    ...record,
    values: record.values.map((written) => {
      const value = { ...written, text: tidy(written.text) };
      const isEcho = record.parent === undefined && echoes.some((finds) => finds(value));
      return isEcho ? { ...value, local: true } : value;
    }),
  }));
}

/** For each record, whether it holds a text at all, and whether it or a record within it has the text as its `own`. */
interface Holders {
  held: boolean[];
  own: boolean[];
}

function holders(records: DataRecord[], text: string): Holders {
  const finds = finderOf(text);
  const [held, own, lends]: [boolean[], boolean[], boolean[]] = [[], [], []];
  for (const { parent, values } of records) {
    const inherited = tidy(text) === "" || (parent !== undefined && lends[parent] === true);
    const hits = values.filter(finds);
    own.push(hits.length > 0);
    held.push(inherited || hits.length > 0);
    lends.push(inherited || hits.some(({ local }) => !local));
  }
  return { held, own: spreadOutward(records, own) };
}

/** Two lines of one invoice are not two invoices, so an item counts only if it has the `identity` itself. */
function countSiblings(records: DataRecord[], complete: boolean[], identity: Holders[]): number {
  const passes = spreadOutward(records, complete);
  const counts = new Map<number, number>();
  let most = passes[0] ? 1 : 0;
  for (const [index, { list }] of records.entries()) {
    if (identity.length === 0 || !passes[index] || !identity.every(({ own }) => own[index])) continue;
    const count = (counts.get(list) ?? 0) + 1;
    counts.set(list, count);
    most = Math.max(most, count);
  }
  return most;
}

/** Makes what is true of a record true of the records that it is in. */
function spreadOutward(records: DataRecord[], flags: boolean[]): boolean[] {
  const spread = [...flags];
  for (let index = records.length - 1; index > 0; index--) {
    const parent = records[index]?.parent;
    if (spread[index] && parent !== undefined) spread[parent] = true;
  }
  return spread;
}
