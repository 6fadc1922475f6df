import type { Obstacle } from "../../../task/page-step.js";

/** Ends a step that cannot be done. */
export class Obstructed extends Error {
  constructor(
    override readonly cause: Obstacle["cause"],
    detail: string,
  ) {
    super(detail);
  }
}
