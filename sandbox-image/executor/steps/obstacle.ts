import type { Obstacle } from "../../../task/page-step.js";

/** Thrown to end a step that cannot be done. */
export class Obstructed extends Error {
  constructor(
    override readonly cause: Obstacle["cause"],
    detail: string,
  ) {
    super(detail);
  }
}
