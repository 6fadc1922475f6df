import type { PageStep } from "../task/page-step.js";
import { describeTarget, type Target } from "../task/routine.js";

export type Reading = Extract<PageStep, { do: "read" }>;

/** The step that reads the values at these targets, and not only whether they are there. */
export function readingValues(targets: Target[]): Reading {
  return { do: "read", targets, ...(hasImage(targets) && { copies: true }) };
}

/** Says that none of these targets is there. */
export function describeMissing(targets: Target[]): string {
  const where = hasImage(targets) ? "screen" : "page";
  return `The ${where} does not show ${targets.map(describeTarget).join(", nor ")}.`;
}

function hasImage(targets: Target[]): boolean {
  return targets.some(({ image }) => image !== undefined);
}
