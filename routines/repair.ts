import { isDeepStrictEqual } from "node:util";
import type { Part, Step } from "../task/routine.js";

/** The fields of steps that name an element. */
const TARGETS = ["fill", "choose", "tick", "upload", "click", "expect", "read", "download", "save"];

/**
 * Whether the approval of a part goes on to cover its repair: the look-up and every template are as they were, and
 * only targets without templates have changed, or clicks have been added. The gate sees to what those then send.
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
