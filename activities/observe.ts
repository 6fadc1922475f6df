import { cancellationSignal } from "@temporalio/activity";
import { StepsStopped } from "../routines/failure.js";
import type { Interpreter } from "../routines/interpreter.js";
import { observe } from "../routines/look-up.js";
import { type CheckObservation, type CheckOutcome, type Observation, presenceOf } from "../rows/presence.js";
import type { LookUp } from "../task/routine.js";
import type { Check, Spec } from "../task/spec.js";
import type { CheckResult } from "../task/status.js";
import { fillSpec, inputVariables } from "../task/template.js";
import { brief } from "../task/text.js";
import type { SandboxContext } from "./context.js";
import { httpCheck } from "./http-check.js";
import type { Subject } from "./steps.js";

/** This suffix turns a row's key into one that nobody has entered. Digits are valid in both names and numbers. */
export const MADE_UP = "90817";

const DETAIL_LENGTH = 1500;

type Probe = Extract<Check, { run: string } | { http: string }>;

export interface Observing {
  subject: Subject;
  steps: Interpreter;
  /** A look-up must leave the front tab as it is. */
  aside: boolean;
  /** If the fence holds a write back, the look-up itself sent it, and the look-up is invalid. */
  mustOnlyRead?: boolean;
  /** Whether a passing check is also run for a made-up row. A failing check always is, if that can show anything. */
  doubleChecksPasses: boolean;
}

/** Runs a look-up in the front tab, or in one beside it. */
export async function observeLookUp({ steps, aside }: Observing, lookUp: LookUp): Promise<Observation> {
  if (!aside) return observe(steps, lookUp);
  try {
    await steps.perform({ do: "side_tab", open: true });
    const observation = await observe(steps, lookUp);
    await steps.perform({ do: "side_tab", open: false });
    return observation;
  } catch (error) {
    if (error instanceof StepsStopped) return { of: "failure", failure: error.failure };
    throw error;
  }
}

/** Runs the task's check of this index. Undefined for a `look`, which only the model can judge. */
export async function observeCheck(
  context: SandboxContext,
  observing: Observing,
  index: number,
): Promise<CheckObservation | undefined> {
  const { spec, row } = observing.subject;
  const template = spec.checks[index];
  if (!template || "look" in template) return undefined;
  if ("lookUp" in template)
    return { check: "lookUp", observation: await observeLookUp(observing, template.lookUp) };

  const marks = (row?.marks ?? []).filter((name) => row?.types?.[name] !== "date");
  const own = variantOf(spec, template, []);
  const madeUp = variantOf(spec, template, marks);
  const texts = (check: Probe) => ("http" in check ? check.contains : []);
  const differing = (other: Probe) => texts(own.check).filter((text, at) => text !== texts(other)[at]);
  const usesKey =
    "run" in template ? marks.length > 0 : JSON.stringify(own.check) !== JSON.stringify(madeUp.check);
  const keyTexts = differing(madeUp.check);

  const run = ({ spec, check }: typeof own) =>
    probe(
      { ...context, spec },
      check,
      marks.map((name) => spec.inputs[name] ?? ""),
    );
  const outcome = await run(own);
  const hasKeyTexts = outcome.kind === "lacks" && !outcome.missing.some((text) => keyTexts.includes(text));
  const tellsMore =
    outcome.kind === "passed" ? observing.doubleChecksPasses : hasKeyTexts && "http" in template;
  return {
    check: "run" in template ? "run" : "http",
    own: outcome,
    madeUp: usesKey && tellsMore ? await run(madeUp) : undefined,
    usesKey,
    keyTexts,
    rowTexts: differing(template),
  };
}

/** How a check came out for the task itself. */
export function resultOf(observed: CheckObservation): CheckResult {
  const { kind, detail } = observed.check === "lookUp" ? presenceOf(observed.observation) : observed.own;
  return {
    kind: observed.check,
    passed: kind === "passed" || kind === "present",
    detail: brief(detail, DETAIL_LENGTH),
  };
}

/** The task and one of its checks, filled in with these inputs changed to made-up ones. */
function variantOf(written: Spec, template: Probe, changed: string[]): { spec: Spec; check: Probe } {
  const inputs = Object.fromEntries(changed.map((name) => [name, `${written.inputs[name]}${MADE_UP}`]));
  const spec = fillSpec({ ...written, inputs: { ...written.inputs, ...inputs }, checks: [template] });
  const [check = template] = spec.checks;
  return { spec, check: "run" in check || "http" in check ? check : template };
}

async function probe(context: SandboxContext, check: Probe, key: string[]): Promise<CheckOutcome> {
  if ("http" in check) return httpCheck(context, check, key);
  const { code, output } = await context.sandbox.check(
    check.run,
    inputVariables(context.spec.inputs),
    cancellationSignal(),
  );
  const detail = `\`${brief(check.run, 200)}\` exited with ${code}. ${output.slice(-1000).toWellFormed()}`;
  if (code === 0) return { kind: "passed", records: 1, detail };
  // From 124 up, the status says that the command timed out, was not found or was killed.
  return { kind: code < 124 ? "not_found" : "invalid", detail };
}
