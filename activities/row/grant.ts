// Grants the saves of an approved table. A person approves each part's first save, which becomes the gate's sample.
import { isDeepStrictEqual } from "node:util";
import { StepsStopped } from "../../routines/failure.js";
import { approvalNameOf, idOfPart } from "../../routines/ids.js";
import type { Interpreter } from "../../routines/interpreter.js";
import { isMinorRepair } from "../../routines/repair.js";
import { missingValues, withSave } from "../../sandbox/egress/samples/compare.js";
import { type Card, describeCard } from "../../task/card.js";
import type { Grant, Passed, RowValue, Saves } from "../../task/grant.js";
import type { LearnedRoutine } from "../../task/learned.js";
import type { Question } from "../../task/log.js";
import { describeStep, type PageStep } from "../../task/page-step.js";
import type { Part, Routine } from "../../task/routine.js";
import { placeholders } from "../../task/template.js";
import { brief } from "../../task/text.js";
import type { SandboxContext } from "../context.js";
import { recordsOf } from "../held.js";
import type { GuardedDriver } from "../steps.js";

/** The name under which the saves that the model has made by hand are kept. */
const BY_HAND = "model";

/** A card is read in a terminal or a chat, and travels in Temporal's history. */
const LINES_SHOWN = 100;

export interface GrantParams {
  /** See `Grant`. */
  number: number;
  /** The names of the approvals that a person has given in this row, and that are not on record yet. */
  approved: string[];
}

interface Saving extends GrantParams {
  part: Part;
  /** The routine that this part may be a repair of. */
  base: LearnedRoutine | undefined;
  /** The steps that have filled the form. */
  words: string[];
  save: PageStep;
}

/** Lets the save of a part pass, after asking a person where it is the first. Returns the name of an approval given now. */
export async function grantSave(
  context: SandboxContext,
  driver: GuardedDriver,
  steps: Interpreter,
  saving: Saving,
): Promise<string | undefined> {
  const { part, base, number, approved } = saving;
  const approval = approvalNameOf(part);
  const own = await savesOf(context, approval);
  const inherited = own ? undefined : await savesBeforeRepair(context, part, base);
  const by = own ? "routine" : inherited ? "repair" : "person";
  if (by === "person" && !approved.includes(approval)) {
    await requireApproval(driver, async () => {
      const { save } = saving;
      const { form } = await steps.perform({
        do: "form",
        target: "target" in save ? save.target : undefined,
      });
      const values = (form?.fields ?? []).map(({ label, shown }) => ({ name: label, value: shown }));
      return { ...questionAbout(context, saving, values), mark: form?.control?.region };
    });
  }
  await grant(context, { part: part.name, number, by, approval, saves: own ?? inherited ?? [] });
  return by === "person" ? approval : undefined;
}

/**
 * The same for a listed app. No proxy sees its save, so there is no sample: the approval is of these very steps, with
 * the values that they have read back, and no repair inherits it.
 */
export async function approveSaveInApp(
  context: SandboxContext,
  driver: GuardedDriver,
  steps: Interpreter,
  saving: Saving,
): Promise<string | undefined> {
  const approval = approvalNameOf(saving.part);
  if (await savesOf(context, approval)) return undefined;
  await requireApproval(driver, async () => questionAbout(context, saving, steps.copied));
  await recordsOf(context)?.approval(approval).write({ saves: [] });
  return approval;
}

/** The parts whose save is known to go through the proxy. */
export async function partsSeenByProxy(
  context: SandboxContext,
  names: string[],
  routine: Routine | undefined,
) {
  const isSeen = async (name: string) => {
    const part = routine?.parts.find((one) => one.name === name);
    return !part || (await savesOf(context, approvalNameOf(part)))?.length !== 0;
  };
  const seen = await Promise.all(names.map(isSeen));
  return names.filter((_, index) => seen[index]);
}

async function requireApproval(driver: GuardedDriver, question: () => Promise<Question>): Promise<void> {
  const { decision } = await driver.askPerson("approval", question);
  if (decision.verdict === "deny")
    throw new StepsStopped({
      cause: "disapproved",
      detail: `A person denied the routine's save. ${decision.text ?? ""}`.trim(),
    });
}

/** Lets the model send a row's first save, if that shows all of the row's values where an approved one had its own. */
export async function grantModel(
  context: SandboxContext,
  number: number,
  part: string,
  first: Part | undefined,
  isFirst: boolean,
): Promise<void> {
  const names = isFirst ? [BY_HAND, ...(first ? [approvalNameOf(first)] : [])] : [];
  const saves = await Promise.all(names.map((name) => savesOf(context, name)));
  await grant(context, {
    part,
    number,
    by: "model",
    approval: BY_HAND,
    saves: saves.flatMap((some) => some ?? []),
  });
}

/** Takes the writes of a verified row as samples. `routine` is the one that it ended with. */
export async function learnSaves(
  context: SandboxContext,
  { writes }: Passed,
  routine: Routine | undefined,
  base: LearnedRoutine | undefined,
): Promise<void> {
  const values = valuesOf(context);
  // Of a part's saves, only the last has taken effect.
  for (const [name, last] of new Map(
    writes.map((write) => [`${write.part} ${write.approval === BY_HAND}`, write]),
  )) {
    const samples = writes
      .filter(
        (write) =>
          `${write.part} ${write.approval === BY_HAND}` === name &&
          write.number === last.number &&
          write.approval === last.approval,
      )
      .map(({ sample }) => sample)
      .filter(
        ({ ties }) =>
          last.approval !== BY_HAND || (ties.length > 0 && missingValues(ties, values).length === 0),
      );
    const part = last.approval === BY_HAND ? undefined : routine?.parts.find((one) => one.name === last.part);
    const approval =
      part && base?.stage !== "kept" && differsOnlyInReading(part, last.approval)
        ? approvalNameOf(part)
        : last.approval;
    const known = await savesOf(context, approval);
    const saves = withSave(known ?? (part && (await savesBeforeRepair(context, part, base))) ?? [], samples);
    if (samples.length > 0 && !isDeepStrictEqual(JSON.parse(JSON.stringify(saves)), known))
      await recordsOf(context)?.approval(approval).write({ saves });
  }
}

/**
 * Why the batch must stop, where something has got into the app past the rules. `entered` are the parts that a look-up
 * has seen appear. Without a look-up, there is only the model's word that it has saved.
 */
export async function findUnguardedSave(
  context: SandboxContext,
  { parts, writes, allowed }: Passed,
  entered: string[],
  hasSavedByWord: boolean,
): Promise<string | undefined> {
  const isUnguarded = (part: string) => parts.includes(part) && !writes.some((write) => write.part === part);
  const wasSeen = entered.some((part) =>
    part === "" ? parts.includes(part) && writes.length === 0 : isUnguarded(part),
  );
  if (!wasSeen && !(hasSavedByWord && parts.length > 0 && writes.length === 0)) return undefined;
  const withdrawn = (await recordsOf(context)?.withdraw(allowed)) ?? [];
  return [
    'It was saved by a request that neither a person nor the gate let through, so "approve" protects nothing here.',
    withdrawn.length > 0
      ? `This is no longer always allowed: ${withdrawn.map(({ description }) => description).join("; ")}.`
      : 'Mend "approve.requests" and "approve.except", so that the save is held.',
  ].join(" ");
}

/** A list cannot be seen before its first record, so the model may have mended how it is read after the first save. */
function differsOnlyInReading(part: Part, approval: string): boolean {
  const { steps, way } = idOfPart(part);
  return approval.startsWith(`${steps}-${way}-`);
}

async function savesOf(context: SandboxContext, approval: string): Promise<Saves | undefined> {
  return (await recordsOf(context)?.approval(approval).read())?.saves;
}

async function savesBeforeRepair(
  context: SandboxContext,
  part: Part,
  base: LearnedRoutine | undefined,
): Promise<Saves | undefined> {
  const before = base?.routine.parts.find(({ name }) => name === part.name);
  return before && isMinorRepair(before, part) ? savesOf(context, approvalNameOf(before)) : undefined;
}

async function grant(context: SandboxContext, given: Omit<Grant, "row" | "values">): Promise<void> {
  await context.sandbox.grant({ ...given, row: context.log.task, values: valuesOf(context) });
}

/**
 * The row's values that a save should contain. A column that only identifies the row or serves a check is in no
 * request.
 */
function valuesOf({ log }: SandboxContext): RowValue[] {
  const { spec, row } = log.origin;
  const { columns = [], lines = [], types = {} } = row ?? {};
  const typeOf = (name: string) => new Map(Object.entries(types)).get(name) ?? "text";
  const named = placeholders({ ...spec, open: undefined, checks: [] }).inputs;
  const inputs = Object.entries(spec.inputs).filter(([name]) => name !== "lines" || lines.length === 0);
  return [
    ...inputs.map(([name, value]): RowValue => {
      const of = columns.includes(name) && named.includes(name) ? "row" : "shared";
      return { name, type: typeOf(name), texts: [value], of };
    }),
    ...Object.keys(lines[0] ?? {}).map(
      (name): RowValue => ({
        name: `line.${name}`,
        type: typeOf(name),
        texts: lines.map((line) => line[name] ?? ""),
        of: "lines",
      }),
    ),
  ];
}

function questionAbout(
  { spec }: SandboxContext,
  { part, words, save }: Saving,
  values: Card["values"],
): Question {
  const some = <T>(all: T[], more: (left: string) => T) =>
    all.length > LINES_SHOWN ? [...all.slice(0, LINES_SHOWN), more(`${all.length - LINES_SHOWN} more`)] : all;
  const card = {
    summary: `The routine of ${brief(spec.name ?? "")} is about to save "${brief(part.name)}" for the first time. If you approve, every row of an approved table does the same with its own values, without asking.`,
    values: some(
      values.map(({ name, value }) => ({ name: brief(name, 200), value: brief(value, 500) })),
      (value) => ({ name: "(not shown)", value }),
    ),
    steps: some(
      [...words, describeStep(save)].map((step) => brief(step, 500)),
      (left) => `And ${left}`,
    ),
  };
  return { kind: "routine", text: describeCard(card), card, denialEnds: true };
}
