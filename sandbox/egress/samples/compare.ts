// Compares a row's write with the approved sample of the same shape.

import { blankNumbers } from "../../../requests/shape.js";
import type { FieldBinding, Grant, RowValue, Sample, Saves } from "../../../task/grant.js";

/** Bounds the stored record of a part that is saved in a new way each time. */
const MAX_SAVES = 50;

const quoted = (names: string[]) => [...new Set(names)].map((name) => JSON.stringify(name)).join(", ");

/** Why a sample of the same shape does not cover a write, or undefined if it does. */
export function objectionTo(
  write: Sample,
  sample: Sample,
  { by, values }: Pick<Grant, "by" | "values">,
): string | undefined {
  // Values that are empty in this row are not checked, since the form may put anything in their fields.
  const expected = likelyBindings(sample.ties).filter(({ value }) => write.seen.includes(value));
  const matched = expected.filter((binding) => write.ties.some((other) => isSame(binding, other)));
  const misplaced =
    by === "model"
      ? missingBindings(expected, matched)
      : missingBeyondChance(write, sample, expected, matched);
  if (misplaced.length > 0)
    return `It does not have this row's ${quoted(misplaced.map(({ value }) => value))} where the approved save had its own.`;
  const miscounted = expected.filter((binding) => hasOtherLines(write, sample, binding, values));
  if (miscounted.length > 0)
    return `It has another number of lines than this row's ${quoted(miscounted.map(({ value }) => value))}.`;
  if (by === "routine") return undefined;

  if (!write.isReadable) return "Its body cannot be read.";
  const unshown = by === "model" ? missingValues(matched, values) : [];
  if (unshown.length > 0)
    return `It does not show this row's ${quoted(unshown)}, and the model has filled the form.`;
  const changed = changedFields(write, sample, matched);
  return changed.length > 0 ? `It differs from the saves of earlier rows in ${quoted(changed)}.` : undefined;
}

/**
 * The names of the row's values that a write lacks in order to be the row's whole save. Files are exempt, since they
 * may be sent separately.
 */
export function missingValues(bindings: FieldBinding[], values: RowValue[]): string[] {
  return values
    .filter(({ of, type, texts }) => of !== "shared" && type !== "file" && texts.some(Boolean))
    .flatMap(({ name }) => (bindings.some(({ value }) => value === name) ? [] : name));
}

/** Merges the save of one more verified row into a part's known saves. */
export function withSave(saves: Saves, writes: Sample[]): Saves {
  const shapes = (save: Sample[]) => save.map(({ shape }) => shape).join();
  const known = saves.find((save) => shapes(save) === shapes(writes));
  if (!known) return [...saves, writes].slice(-MAX_SAVES);
  const refined = known.map((sample, at) => refine(sample, writes[at] ?? sample));
  return saves.map((save) => (save === known ? refined : save));
}

/** Keeps the bindings that hold for both rows. One that held for only one row was a coincidence. */
function refine(sample: Sample, write: Sample): Sample {
  const bindings = [...new Set([...sample.seen, ...write.seen])].flatMap((name) => {
    const [before = [], now = []] = [sample, write].map(({ ties }) =>
      ties.filter(({ value }) => value === name),
    );
    if (!sample.seen.includes(name)) return now;
    if (!write.seen.includes(name)) return before;
    const both = before.filter((binding) => now.some((other) => isSame(binding, other)));
    if (both.length > 0) return both;
    // If this row did not send the value at all, a person may have corrected it, so the earlier bindings stay.
    return now.length > 0 && before.length > 0 ? now : before.filter(({ isShort }) => !isShort);
  });
  const hasNewValues = write.seen.some((name) => !sample.seen.includes(name));
  const bound = [...bindings, ...(hasNewValues ? write.ties : [])];
  return {
    ...sample,
    ties: bindings,
    varying: [...new Set([...sample.varying, ...changedFields(write, sample, bound, bindings)])],
    seen: [...new Set([...sample.seen, ...write.seen])],
  };
}

function isSame(one: FieldBinding, other: FieldBinding): boolean {
  return one.field === other.field && one.value === other.value && one.spelling === other.spelling;
}

/**
 * Drops the bindings that are probably coincidences. If a field is named like a value, the two belong together, so the
 * field's other bindings and the value's short ones are dropped.
 */
function likelyBindings(bindings: FieldBinding[]): FieldBinding[] {
  const named = bindings.filter(({ isNamed }) => isNamed);
  return bindings.filter(
    (binding) =>
      binding.isNamed ||
      !named.some(
        ({ field, value }) => field === binding.field || (value === binding.value && binding.isShort),
      ),
  );
}

/** The expected bindings that the write has in none of their formats. */
function missingBindings(expected: FieldBinding[], matched: FieldBinding[]): FieldBinding[] {
  return expected.filter(
    (binding) => !matched.some(({ field, value }) => field === binding.field && value === binding.value),
  );
}

/**
 * Like `missingBindings`, but forgives those that may have been coincidences in the sample, as when an invoice was
 * dated today or had a single line. As many values as before must still have a field of their own.
 */
function missingBeyondChance(
  write: Sample,
  sample: Sample,
  expected: FieldBinding[],
  matched: FieldBinding[],
): FieldBinding[] {
  const missing = missingBindings(expected, matched);
  if (maxMatchingSize(matched) < maxMatchingSize(expected)) return missing;
  const [now, before] = [new Map(write.fields), new Map(sample.fields)];
  const isUnchanged = (field: string) => before.has(field) && before.get(field) === now.get(field);
  return missing.filter(
    ({ field, isShort }) =>
      !isShort &&
      !isUnchanged(field) &&
      !matched.some((binding) => groupOf(binding.field) === groupOf(field)),
  );
}

/** Whether the number of lines in the write differs both from the sample's and from the number that this row has. */
function hasOtherLines(
  write: Sample,
  sample: Sample,
  { field, value }: FieldBinding,
  values: RowValue[],
): boolean {
  if (!field.startsWith("each ")) return false;
  const [now, before] = [write, sample].map(
    ({ fields }) => fields.filter(([name]) => blankNumbers(name) === groupOf(field)).length,
  );
  return now !== before && now !== values.find(({ name }) => name === value)?.texts.filter(Boolean).length;
}

/** A binding's field name without its line numbers, which is the same for that field in every line. */
function groupOf(field: string): string {
  return blankNumbers(field.replace(/^each /, ""));
}

/** How many values can each be assigned a field of their own: the size of a maximum bipartite matching. */
function maxMatchingSize(bindings: FieldBinding[]): number {
  const lines = new Set(bindings.flatMap(({ field }) => (field.startsWith("each ") ? groupOf(field) : [])));
  const placeOf = ({ field }: FieldBinding) => (lines.has(groupOf(field)) ? groupOf(field) : field);
  const owners = new Map<string, string>();
  const place = (value: string, tried: Set<string>): boolean =>
    bindings
      .filter((binding) => binding.value === value)
      .map(placeOf)
      .some((field) => {
        if (tried.has(field)) return false;
        const owner = owners.get(field);
        return (owner === undefined || place(owner, tried.add(field))) && Boolean(owners.set(field, value));
      });
  return [...new Set(bindings.map(({ value }) => value))].filter((value) => place(value, new Set())).length;
}

/** The fields that hold none of the row's values and differ from the sample. Numbers are left out of their names. */
function changedFields(
  write: Sample,
  sample: Sample,
  boundNow: FieldBinding[],
  boundBefore = likelyBindings(sample.ties),
): string[] {
  const varying = new Set([...sample.varying, ...write.varying]);
  const unbound = ({ fields }: Sample, bindings: FieldBinding[]) => {
    const bound = new Set(bindings.map(({ field }) => field));
    return new Map(
      fields
        .filter(([name]) => !bound.has(name) && !bound.has(`each ${blankNumbers(name)}`))
        .map(([name, hash]) => [`${hash} ${blankNumbers(name)}`, blankNumbers(name)]),
    );
  };
  const [now, before] = [unbound(write, boundNow), unbound(sample, boundBefore)];
  const differing = [...now, ...before].filter(([key]) => now.has(key) !== before.has(key));
  return [...new Set(differing.map(([, name]) => name))].filter((name) => !varying.has(name));
}
