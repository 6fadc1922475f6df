// Parts and branches are identified by their content, so that any change to them voids their proof and their approval.

import { shortHash } from "../requests/shape.js";
import type { PartId } from "../rows/state.js";
import type { Part, Step } from "../task/routine.js";

export function idOfPart({ steps, lookUp }: Part): PartId {
  const { steps: way = [], ...reading } = lookUp ?? {};
  return { steps: shortHash(steps), way: shortHash(way), reading: shortHash(reading) };
}

/** The name under which the approval of a part's save is kept. */
export function approvalNameOf(part: Part): string {
  return Object.values(idOfPart(part)).join("-");
}

export function idOfBranch(step: Step): string {
  return shortHash(step);
}
