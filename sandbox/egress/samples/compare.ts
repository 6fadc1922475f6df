// Sets a row's write beside the sample of its kind.

import { blankNumbers } from "../../../requests/shape.js";
import type { Grant, RowValue, Sample, Saves, FieldBinding } from "../../../task/grant.js";

/** A part that is saved in ever new ways must not make its record grow without end. */
const MAX_SAVES = 50;

const quoted = (names: string[]) => [...new Set(names)].map((name) => JSON.stringify(name)).join(", ");

/** Why a write may not pass on the strength of a sample of the same shape. Undefined where it may. */
export function objectionTo(
  write: Sample,
  sample: Sample,
  { by, values }: Pick<Grant, "by" | "values">,
): string | undefined {
  // A field that stands for an empty cell may hold anything that the form puts there.
  const expected = likelyTies(sample.ties).filter(({ value }) => write.seen.includes(value));
  const holding = expected.filter((tie) => write.ties.some((other) => isSame(tie, other)));
  const misplaced =
    by === "model" ? lacking(expected, holding) : lackingBeyondChance(write, sample, expected, holding);
  if (misplaced.length > 0)
    return `It does not have this row's ${quoted(misplaced.map(({ value }) => value))} where the approved save had its own.`;
  const miscounted = expected.filter((tie) => hasOtherLines(write, sample, tie, values));
  if (miscounted.length > 0)
    return `It has another number of lines than this row's ${quoted(miscounted.map(({ value }) => value))}.`;
  if (by === "routine") return undefined;

  if (!write.isReadable) return "Its body cannot be read.";
  const unshown = by === "model" ? unshownValues(holding, values) : [];
  if (unshown.length > 0)
    return `It does not show this row's ${quoted(unshown)}, and the model has filled the form.`;
  const changed = changedFields(write, sample, holding);
  return changed.length > 0 ? `It differs from the saves of earlier rows in ${quoted(changed)}.` : undefined;
}

/** The values that a write must show to count as the row's whole save. A file may be sent by itself. */
export function unshownValues(ties: FieldBinding[], values: RowValue[]): string[] {
  return values
    .filter(({ of, type, texts }) => of !== "shared" && type !== "file" && texts.some(Boolean))
    .flatMap(({ name }) => (ties.some(({ value }) => value === name) ? [] : name));
}

/** The saves of a part, after that of one more verified row. */
export function withSave(saves: Saves, writes: Sample[]): Saves {
  const shapes = (save: Sample[]) => save.map(({ shape }) => shape).join();
  const known = saves.find((save) => shapes(save) === shapes(writes));
  if (!known) return [...saves, writes].slice(-MAX_SAVES);
  const refined = known.map((sample, at) => refine(sample, writes[at] ?? sample));
  return saves.map((save) => (save === known ? refined : save));
}

/** Keeps what holds for both rows. What held for only one was chance. */
function refine(sample: Sample, write: Sample): Sample {
  const ties = [...new Set([...sample.seen, ...write.seen])].flatMap((name) => {
    const [before = [], now = []] = [sample, write].map(({ ties }) =>
      ties.filter(({ value }) => value === name),
    );
    if (!sample.seen.includes(name)) return now;
    if (!write.seen.includes(name)) return before;
    const both = before.filter((tie) => now.some((other) => isSame(tie, other)));
    if (both.length > 0) return both;
    // A value that this row has not sent at all may be one that a person has corrected.
    return now.length > 0 && before.length > 0 ? now : before.filter(({ isShort }) => !isShort);
  });
  const hasNewValues = write.seen.some((name) => !sample.seen.includes(name));
  const tied = [...ties, ...(hasNewValues ? write.ties : [])];
  return {
    ...sample,
    ties,
    varying: [...new Set([...sample.varying, ...changedFields(write, sample, tied, ties)])],
    seen: [...new Set([...sample.seen, ...write.seen])],
  };
}

function isSame(one: FieldBinding, other: FieldBinding): boolean {
  return one.field === other.field && one.value === other.value && one.spelling === other.spelling;
}

/** Where a field is named like a value, the two belong together, and their other ties are likely chance. */
function likelyTies(ties: FieldBinding[]): FieldBinding[] {
  const named = ties.filter(({ isNamed }) => isNamed);
  return ties.filter(
    (tie) =>
      tie.isNamed ||
      !named.some(({ field, value }) => field === tie.field || (value === tie.value && tie.isShort)),
  );
}

/** The ties that hold in none of their spellings. */
function lacking(expected: FieldBinding[], holding: FieldBinding[]): FieldBinding[] {
  return expected.filter(
    (tie) => !holding.some(({ field, value }) => field === tie.field && value === tie.value),
  );
}

/**
 * The same without those that may have been chance, as where an invoice was dated today or had a single line. As many
 * values as before must still have a field of their own.
 */
function lackingBeyondChance(write: Sample, sample: Sample, expected: FieldBinding[], holding: FieldBinding[]): FieldBinding[] {
  const missing = lacking(expected, holding);
  if (countPairs(holding) < countPairs(expected)) return missing;
  const [now, before] = [new Map(write.fields), new Map(sample.fields)];
  const isUnchanged = (field: string) => before.has(field) && before.get(field) === now.get(field);
  return missing.filter(
    ({ field, isShort }) =>
      !isShort && !isUnchanged(field) && !holding.some((tie) => groupOf(tie.field) === groupOf(field)),
  );
}

/** Whether a list that held the sample's lines has grown or shrunk to a length that is not this row's. */
function hasOtherLines(write: Sample, sample: Sample, { field, value }: FieldBinding, values: RowValue[]): boolean {
  if (!field.startsWith("each ")) return false;
  const [now, before] = [write, sample].map(
    ({ fields }) => fields.filter(([name]) => blankNumbers(name) === groupOf(field)).length,
  );
  return now !== before && now !== values.find(({ name }) => name === value)?.texts.filter(Boolean).length;
}

/** The fields of all lines that a tie's field is one of. */
function groupOf(field: string): string {
  return blankNumbers(field.replace(/^each /, ""));
}

/** How many values can each be given a field of their own: the size of a largest matching. */
function countPairs(ties: FieldBinding[]): number {
  const lines = new Set(ties.flatMap(({ field }) => (field.startsWith("each ") ? groupOf(field) : [])));
  const placeOf = ({ field }: FieldBinding) => (lines.has(groupOf(field)) ? groupOf(field) : field);
  const owners = new Map<string, string>();
  const place = (value: string, tried: Set<string>): boolean =>
    ties
      .filter((tie) => tie.value === value)
      .map(placeOf)
      .some((field) => {
        if (tried.has(field)) return false;
        const owner = owners.get(field);
        return (owner === undefined || place(owner, tried.add(field))) && Boolean(owners.set(field, value));
      });
  return [...new Set(ties.map(({ value }) => value))].filter((value) => place(value, new Set())).length;
}

/** The fields that stand for none of the row's values and are not as in the sample, by their names without numbers. */
function changedFields(
  write: Sample,
  sample: Sample,
  tiedNow: FieldBinding[],
  tiedBefore = likelyTies(sample.ties),
): string[] {
  const varying = new Set([...sample.varying, ...write.varying]);
  const untied = ({ fields }: Sample, ties: FieldBinding[]) => {
    const tied = new Set(ties.map(({ field }) => field));
    return new Map(
      fields
        .filter(([name]) => !tied.has(name) && !tied.has(`each ${blankNumbers(name)}`))
        .map(([name, hash]) => [`${hash} ${blankNumbers(name)}`, blankNumbers(name)]),
    );
  };
  const [now, before] = [untied(write, tiedNow), untied(sample, tiedBefore)];
  const differing = [...now, ...before].filter(([key]) => now.has(key) !== before.has(key));
  return [...new Set(differing.map(([, name]) => name))].filter((name) => !varying.has(name));
}
