// Reviews a routine that the model has written, before it runs. Each refusal says how to fix the mistake.

import { shortHash } from "../requests/shape.js";
import { specOfRow, type Table, type TableRow } from "../task/batch.js";
import { didYouMean, InputError } from "../task/errors.js";
import { allSteps, hasSave, type Routine, type Step } from "../task/routine.js";
import type { Spec } from "../task/spec.js";
import { placeholders } from "../task/template.js";
import { brief } from "../task/text.js";
import { containsWholeWords, plainText, sameValue } from "../task/values.js";
import { outputNames } from "./output.js";
import { readNames, review } from "./review.js";
import type { ColumnSpread } from "./spread.js";
import { conditionTemplate, variablesIn } from "./templates.js";

/** A shorter constant may equal a cell by chance, as a quantity of 1 does. */
const MIN_DISTINCTIVE_LENGTH = 3;

interface Proposal {
  routine: Routine;
  table: Table;
  row: TableRow;
  spread: ColumnSpread[];
  /** The names of the parts that the routine must keep, because rows remember them. */
  parts: string[];
}

interface Reviewed {
  /**
   * What the routine still lacks before it can be kept. It may run anyway, since the model may need to see the saved
   * record first.
   */
  gap: string | undefined;
  /** See `LearnedRoutine`. */
  assumed: Record<string, string>;
}

/** Throws an `InputError` for the first fault. */
export function reviewProposal({ routine, table, row, spread, parts }: Proposal): Reviewed {
  const spec: Spec = { ...specOfRow(table, row), routine };
  const dropped = parts.find((name) => !routine.parts.some((part) => part.name === name && hasSave(part)));
  if (dropped)
    throw new InputError(
      `Keep the part "${dropped}", with its name and its save. Rows remember it by that name.`,
    );

  const values = valuesOf(table, row);
  const uses = review({ ...spec, output: undefined, checks: spec.checks.filter(isEvidence) });
  for (const { name, inLine, isDate, place } of uses) {
    const column = inLine ? `line.${name}` : name;
    if (!values.has(column))
      throw new InputError(
        `${place}: there is no column "${column}".${didYouMean(column, [...values.keys()])}`,
      );
    if (isDate && !values.get(column)?.every((value) => /^(\d{4}-\d\d-\d\d)?$/.test(value)))
      throw new InputError(
        `${place}: "${column}" is text, so "date" cannot spell it. Use it as it is, or take it apart with "split".`,
      );
  }
  refuseConstants(routine, table, values);
  refuseLookUpsBeyondKey(routine, table);

  const used = new Set(namesIn(routine.parts));
  const unused = valuesNamedInGoal(table, values).filter(
    (name) => !used.has(name) && !namesIn(routine.signIn).includes(name),
  );
  const varying = spread.filter(({ name, values }) => unused.includes(name) && values.length > 1);
  const [ignored] = varying.filter(({ type }) => type !== "file");
  if (ignored)
    throw new InputError(
      `Nothing uses "${ignored.name}", which differs from row to row. Enter it, or expect it, or write an "if" for it.`,
    );
  const unread = requiredOutput(spec).find((name) => !readNames(spec).includes(name));
  return {
    gap:
      (varying[0] && `nothing uses the file "${varying[0].name}"`) ??
      (unread && `nothing reads "${unread}", which the task's output needs`),
    assumed: Object.fromEntries(unused.map((name) => [name, hashOfValue(values, name)])),
  };
}

/** The name of the first value that the routine assumes to be the same in every row, but that differs in this row. */
export function brokenAssumption(
  assumed: Reviewed["assumed"],
  table: Table,
  row: TableRow,
): string | undefined {
  const values = valuesOf(table, row);
  return Object.keys(assumed).find((name) => assumed[name] !== hashOfValue(values, name));
}

/** A hash of the goal and the table's layout. A routine is reused only while this hash stays the same. */
export function basisOf({
  spec,
  columns,
  types,
  key,
}: Pick<Table, "spec" | "columns" | "types" | "key">): string {
  return shortHash([
    spec.goal,
    columns.toSorted(),
    columns.toSorted().map((name) => types[name] ?? "text"),
    (spec.table?.lines ?? []).map((name) => types[name] ?? "text"),
    key,
    spec.table?.lines ?? [],
    spec.output ?? null,
  ]);
}

/** A row's values by the names that templates have for them. */
function valuesOf({ spec }: Table, { values, lines = [] }: TableRow): Map<string, string[]> {
  return new Map([
    ...Object.entries({ ...spec.inputs, ...values }).map(
      ([name, value]) => [name, [value]] as [string, string[]],
    ),
    ...Object.keys(lines[0] ?? {}).map(
      (name) => [`line.${name}`, lines.map((line) => line[name] ?? "")] as [string, string[]],
    ),
  ]);
}

function hashOfValue(values: Map<string, string[]>, name: string): string {
  return shortHash([...new Set(values.get(name))]);
}

/** A `look` check is the model's opinion, so it cannot serve as a part's look-up. */
function isEvidence(check: Spec["checks"][number]): boolean {
  return !("look" in check);
}

/** The values that the goal names, and that a routine therefore has to deal with. */
function valuesNamedInGoal({ spec }: Table, values: Map<string, string[]>): string[] {
  const named = placeholders({ ...spec, open: undefined, checks: [] }).inputs;
  return [...values.keys()].filter((name) => named.includes(name.startsWith("line.") ? "lines" : name));
}

function requiredOutput(spec: Spec): string[] {
  const required = spec.output?.required;
  return Array.isArray(required) ? required.map(String) : outputNames({ ...spec, routine: undefined });
}

/** Every text in a piece of a routine, with the field that it is in. */
function textsIn(value: unknown, field = ""): { field: string; text: string }[] {
  if (typeof value === "string")
    return ["match", "image", "as", "each"].includes(field) ? [] : [{ field, text: value }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) => textsIn(inner, name));
}

function namesIn(value: unknown): string[] {
  return textsIn(value)
    .flatMap(({ field, text }) => variablesIn(field === "if" ? conditionTemplate(text) : text))
    .map(([name = "", column]) => (name === "line" ? `line.${column}` : name));
}

function refuseConstants({ parts }: Routine, { key, types }: Table, values: Map<string, string[]>): void {
  const entered = namesIn(parts.map(({ steps }) => steps));
  const refuseIn = (piece: unknown, testedColumns: string[]) => {
    for (const { field, text } of textsIn(piece)) {
      const literal = plainText(text.replace(/\{%.*%\}|\{\{.*?\}\}/gs, " "));
      const isValue = ["with", "option", "type", "file", "is"].includes(field);
      for (const [name, cells] of values) {
        const type = new Map(Object.entries(types)).get(name.replace(/^line\./, "")) ?? "text";
        const isConstant = (cell: string) => {
          const isDistinctive = cell.length >= MIN_DISTINCTIVE_LENGTH;
          if (isValue && literal !== "" && sameValue(literal, cell, type))
            return isDistinctive || !entered.includes(name);
          const spelt = field === "open" ? encodeURIComponent(cell.toWellFormed()) : plainText(cell);
          return isDistinctive && key.includes(name) && containsWholeWords(literal, spelt);
        };
        if (!testedColumns.includes(name) && cells.some(isConstant))
          throw new InputError(
            `${JSON.stringify(brief(text))} has this row's ${name} as a constant. Write {{ ${name} }}, so that each row gets its own.`,
          );
      }
    }
  };
  // Inside an `if` that tests a column, a constant may legitimately equal that column's value.
  const refuseInSteps = (steps: Step[], testedColumns: string[]) => {
    for (const step of steps) {
      if ("steps" in step) refuseInSteps(step.steps, [...testedColumns, ...namesIn({ ...step, steps: [] })]);
      else refuseIn(step, testedColumns);
    }
  };
  for (const { lookUp, steps } of parts) {
    refuseIn({ ...lookUp, steps: [] }, []);
    refuseInSteps([...(lookUp?.steps ?? []), ...steps], []);
  }
}

/**
 * A look-up must search by the key alone. If it searched by another value, a record with that value wrong would seem
 * absent.
 */
function refuseLookUpsBeyondKey({ parts }: Routine, { key, columns, types }: Table): void {
  for (const { name, lookUp } of key.length > 0 ? parts : []) {
    const searching = allSteps(lookUp?.steps ?? []).filter(
      (step) => !("expect" in step) && !("steps" in step),
    );
    const other = namesIn([searching, lookUp?.table ? lookUp.where : []]).find(
      (column) => columns.includes(column) && !key.includes(column) && types[column] !== "file",
    );
    const isFirst = name === parts[0]?.name;
    if (other && isFirst)
      throw new InputError(
        `The look-up of "${name}" finds its record by "${other}". Find it by ${key.join(" and ")} alone, and put the other values under "expect".`,
      );
  }
}
