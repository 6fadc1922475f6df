import type { Obstacle } from "../../../task/page-step.js";

/** Thrown to end a step that cannot be done. */
export class StepBlocked extends Error {
  constructor(
    override readonly cause: Obstacle["cause"],
    detail: string,
  ) {
    super(detail);
  }
}
