import { isDeepStrictEqual } from "node:util";
import type { Part, Step } from "../task/routine.js";

/** The fields of steps that name an element. */
const TARGETS = ["fill", "choose", "tick", "upload", "click", "expect", "read", "download", "save"];

/**
 * Whether a repair is small enough for the part's approval to cover it. The look-up and all templates must be
 * unchanged. Only targets without templates may change, and clicks may be added. The gate still checks what the steps
 * send.
 */
export function isMinorRepair(before: Part, after: Part): boolean {
  return isDeepStrictEqual(before.lookUp, after.lookUp) && keepsSteps(before.steps, after.steps);
}

function keepsSteps(before: Step[], after: Step[]): boolean {
  let at = 0;
  for (const step of after) {
    const old = before[at];
    if (old && isSameStep(old, step)) at++;
    else if (!("click" in step) || hasTemplate(step)) return false;
  }
  return at === before.length;
}

function isSameStep(before: Step, after: Step): boolean {
  const [old, mended] = [before, after].map((step) =>
    Object.entries(step).flatMap(([field, value]) => {
      if (field === "steps" || value === undefined) return [];
      return [[field, TARGETS.includes(field) && !hasTemplate(value) ? "a target" : value]];
    }),
  );
  return (
    isDeepStrictEqual(old, mended) &&
    keepsSteps("steps" in before ? before.steps : [], "steps" in after ? after.steps : [])
  );
}

function hasTemplate(value: unknown): boolean {
  return /\{[{%]/.test(JSON.stringify(value));
}
