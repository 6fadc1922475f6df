import type { Example, Readings, Routine } from "../task/routine.js";
import { brief } from "../task/text.js";
import { mismatch } from "./cues.js";
import { areAlike, entersValue, typedText } from "./deeds.js";
import { attempt, Refusal } from "./refusal.js";
import { type Column, commonWindow, type Load, stepsOf } from "./steps.js";
import { inputsIn, isVerbatim, readingsOf } from "./templates.js";
import { isTypable, traitsOf } from "./values.js";

const DIFFERENT = "two rows were done in different steps";

export interface Lesson {
  routine: Routine;
  from: Example[];
}

/**
 * Learns from a new example and as many earlier ones, newest first, as agree with it. `used` are those that a
 * routine already comes from. Gives undefined where there is nothing to add to that.
 */
export async function learnFrom(
  example: Example,
  earlier: Example[],
  used: Example[],
  load: Load,
): Promise<Lesson | undefined> {
  const asks = ({ moves }: Example) => moves.some(({ deed }) => deed.action === "request_approval");
  if (!asks(example) && earlier.some(asks))
    throw new Refusal("the model asks for approval in some rows only");

  let lesson: Lesson | undefined;
  let refusal: Refusal | undefined;
  const extra = ({ moves }: Example) => moves.length - example.moves.length;
  // A row that began with a mishap, such as a sign-in, is no reason to loosen a routine that is there.
  const partners = [
    ...earlier.filter((other) => extra(other) === 0),
    ...earlier.filter((other) => extra(other) > 0),
    ...earlier.filter((other) => extra(other) < 0 && !used.includes(other)),
  ];
  for (const other of partners) {
    if (lesson && extra(other) < 0) break;
    const from = [...(lesson?.from ?? [example]), other];
    const routine = await attempt(() => learn(from, load));
    if (routine instanceof Refusal) refusal ??= routine;
    else lesson = { routine, from };
  }
  if (!lesson && refusal) throw refusal;
  return lesson;
}

/** The routine that does what each of two or more examples did. Throws `Refusal` where there is none. */
export async function learn(examples: Example[], load: Load): Promise<Routine> {
  const length = Math.min(...examples.map(({ moves }) => moves.length));
  if (length === 0) throw new Refusal("the model did nothing on the desktop");
  const valuesOf = (name: string) => examples.map(({ inputs }) => inputs[name] ?? "");
  const inputs = Object.entries(examples[0]?.inputs ?? {});
  const varying = inputs.map(([name]) => name).filter((name) => new Set(valuesOf(name)).size > 1);
  if (varying.length === 0) throw new Refusal("the rows so far have the same values");

  const columns = Array.from({ length }, (_, at) => columnOf(examples, at - length, varying));
  const needed = varying.filter((name) => !examples[0]?.opened.includes(name));
  narrow(columns, needed);
  const typed = inputsIn(columns.flatMap(({ text }) => text.flat().filter(isVerbatim)));
  const untyped = needed.find((name) => !typed.includes(name));
  if (untyped) throw new Refusal(`the input ${JSON.stringify(brief(untyped))} is not typed as it is given`);

  const routine = {
    fixed: Object.fromEntries(inputs.filter(([name]) => !varying.includes(name))),
    traits: Object.fromEntries(typed.map((name) => [name, [...new Set(valuesOf(name).flatMap(traitsOf))]])),
    updates: examples.some(({ existed }) => existed),
    finish: { window: commonWindow(examples.map(({ end }) => end)), output: outputOf(examples) },
    steps: await stepsOf(columns, load),
  };
  for (const example of examples) {
    if (!(await explainsLead(routine, example, length, load))) throw new Refusal(DIFFERENT);
  }
  return routine;
}

/** A negative `at` counts from the end, since it is at the beginning that rows differ. */
export function columnOf(examples: Example[], at: number, varying: string[]): Column {
  const moves = examples.flatMap(({ moves, inputs }) =>
    moves
      .slice(at)
      .slice(0, 1)
      .map((move) => ({ ...move, inputs })),
  );
  const deeds = moves.map(({ deed }) => deed);
  // Points must be those of the first cue's image. Text is the first row's, whose task stores the routine.
  const { deed } = moves.find((move) => move.cue || typedText(move.deed) !== undefined) ?? moves[0] ?? {};
  if (!deed || !deeds.every((other) => areAlike(deed, other))) throw new Refusal(DIFFERENT);

  const text: Readings[] = [];
  if (typedText(deed) !== undefined) {
    const samples = moves.map((move) => ({ text: typedText(move.deed) ?? "", inputs: move.inputs }));
    const names = varying.filter((name) => samples.every(({ inputs }) => isTypable(inputs[name] ?? "")));
    const readings = readingsOf(samples, names);
    if (!readings.some(isVerbatim)) {
      const shown = JSON.stringify(brief(typedText(deed) ?? "", 40));
      throw new Refusal(`the model typed ${shown}, which is neither constant nor an input as it is given`);
    }
    text.push(readings);
  }
  const waitMs = Math.max(...moves.map((move) => move.waitMs));
  return { deed, deeds, text, cues: moves.flatMap(({ cue }) => cue ?? []), waitMs };
}

/**
 * Each of `needed` was typed somewhere. Where only one text can hold it, readings of that text that do without
 * it are chance: `A-1` and `A-2` are the rows' numbers, though their quantities are 1 and 2.
 */
function narrow(columns: Column[], needed: string[]): void {
  const holds = (name: string) => columns.filter(({ text }) => inputsIn(text.flat()).includes(name));
  const homes = needed.map((name) => ({ name, columns: holds(name) }));
  for (const column of columns) {
    const own = homes.filter((home) => home.columns.length === 1 && home.columns[0] === column);
    column.text = column.text.map((readings) => {
      const full = readings.filter((template) =>
        own.every(({ name }) => inputsIn([template]).includes(name)),
      );
      return full.length > 0 ? full : readings;
    });
  }
}

/** A field that is the same in all rows may still have been read off the screen, so each must be an input. */
function outputOf(examples: Example[]): Record<string, Readings> | undefined {
  if (examples.every(({ output }) => !output)) return undefined;
  const fields = new Set(examples.flatMap(({ output }) => Object.keys(output ?? {})));
  const echo = (field: string): Readings => {
    const names = Object.keys(examples[0]?.inputs ?? {}).filter((name) =>
      examples.every(({ inputs, output }) => output?.[field] === inputs[name]),
    );
    if (names.length === 0) throw new Refusal("the output does not just repeat inputs");
    return names.map((input) => [{ input }]);
  };
  return Object.fromEntries([...fields].map((field) => [field, echo(field)]));
}

/**
 * Whether the steps that one row took before the common ones, such as a sign-in, were due to the screen and
 * not to the row: they enter none of its values, and began on a screen on which the routine would not start.
 */
async function explainsLead({ steps: [first] }: Routine, example: Example, length: number, load: Load) {
  const lead = example.moves.slice(0, -length);
  const cue = lead[0]?.cue;
  if (!cue || !first) return lead.length === 0;
  if (lead.some(({ deed }) => deed.action === "request_approval" || entersValue(deed, example.inputs)))
    return false;
  const screen = { ...(await load(cue)), window: cue.window };
  return mismatch(first, await load(first.cue), screen) !== undefined;
}
