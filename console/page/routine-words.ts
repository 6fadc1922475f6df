import { diffArrays } from "diff";
import { describeTarget, type LookUp, type Place, type Routine, type Step } from "../../task/routine.js";

export interface Line {
  text: string;
  /** Nested lines, such as the steps of a condition. */
  lines?: Line[];
}

/** A template that is one value and nothing else is named, and any other text is quoted. */
function quoted(text: string): string {
  const [, owner, name] = /^\{\{\s*(secret:|line\.)?([\w-]+)\s*\}\}$/.exec(text) ?? [];
  if (!name) return `"${text}"`;
  return owner === "secret:" ? `the secret ${name}` : `the ${owner ? "line" : "row"}'s ${name}`;
}

const matching = (match: string | undefined) => (match ? ` (the part that matches ${match})` : "");

/** A routine in words: a line for each way to sign in, and for each part. */
export function wordsOf({ signIn, parts }: Routine): Line[] {
  return [
    ...signIn.map(({ when, steps }) => ({
      text: `Sign in, where a page shows ${describeTarget(when)}`,
      lines: steps.map(lineOf),
    })),
    ...parts.map(({ name, lookUp, steps }) => ({
      text: name,
      lines: [
        lookUp
          ? { text: "Look it up, before the steps and after them:", lines: lookUpLines(lookUp) }
          : { text: "Look it up with the task's checks, before the steps and after them" },
        ...steps.map(lineOf),
      ],
    })),
  ];
}

function lineOf(step: Step): Line {
  if ("each" in step) return { text: "For each of the row's lines:", lines: step.steps.map(lineOf) };
  if ("if" in step) return { text: `If ${step.if}:`, lines: step.steps.map(lineOf) };
  return { text: describe(step) };
}

function describe(step: Exclude<Step, { steps: Step[] }>): string {
  if ("open" in step) return `Open ${step.open}`;
  if ("fill" in step)
    return `Fill ${describeTarget(step.fill)} with ${quoted(step.with)}${step.then ? `, and press ${step.then}` : ""}`;
  if ("choose" in step)
    return `Choose ${quoted(step.option)} in ${describeTarget(step.choose)}${matching(step.match)}`;
  if ("tick" in step) return `Tick ${describeTarget(step.tick)}`;
  if ("upload" in step) return `Upload ${step.file} to ${describeTarget(step.upload)}`;
  if ("click" in step) return `Click ${describeTarget(step.click)}`;
  if ("press" in step) return `Press ${step.press}`;
  if ("type" in step) return `Type ${quoted(step.type)}`;
  if ("expect" in step)
    return `Stop unless ${describeTarget(step.expect)} ${step.is === undefined ? "is there" : `shows ${quoted(step.is)}`}`;
  if ("read" in step) return `Read ${describeTarget(step.read)} as ${step.as}`;
  if ("download" in step) return `Download ${step.as} with ${describeTarget(step.download)}`;
  const { save } = step;
  if ("upload" in save) return `Save by uploading ${save.file} to ${describeTarget(save.upload)}`;
  return `Save with ${"press" in save ? save.press : describeTarget(save)}`;
}

function lookUpLines({ steps, table, none, next, where, ready, found, expect, read }: LookUp): Line[] {
  const place = (at: Place) =>
    (at.column ? `the column ${quoted(at.column)}` : describeTarget(at)) + matching(at.match);
  const keys = where.map((key) => `${place(key)} shows ${quoted(key.is)}`).join(" and ");
  const texts = [
    ready && `Wait for ${describeTarget(ready)}`,
    table ? `In ${describeTarget(table)}, find the row where ${keys}` : keys && `Check that ${keys}`,
    next && `Turn the page with ${describeTarget(next)}`,
    found &&
      `It is done if ${describeTarget(found)} ${found.is === undefined ? "is there" : `shows ${quoted(found.is)}`}`,
    none && `It is not there if the page shows ${describeTarget(none)}`,
    ...expect.map((value) => `Check that ${place(value)} shows ${quoted(value.is)}`),
    ...Object.entries(read).map(([name, at]) => `Read ${place(at)} as ${name}`),
  ];
  return [...steps.map(lineOf), ...texts.flatMap((text) => (text ? { text } : []))];
}

export interface Change {
  isAdded: boolean;
  text: string;
  /** The enclosing lines, outermost first. */
  under: string[];
}

/** The lines that a repair has dropped and added. */
export function changesOf(before: Routine, after: Routine): Change[] {
  const flat = (lines: Line[] = [], under: string[] = []): Omit<Change, "isAdded">[] =>
    lines.flatMap(({ text, lines: inner }) => [{ text, under }, ...flat(inner, [...under, text])]);
  const comparator = (a: object, b: object) => JSON.stringify(a) === JSON.stringify(b);
  return diffArrays(flat(wordsOf(before)), flat(wordsOf(after)), { comparator }).flatMap(
    ({ added, removed, value }) =>
      added || removed ? value.map((line) => ({ ...line, isAdded: added })) : [],
  );
}
