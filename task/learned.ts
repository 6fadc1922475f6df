import { z } from "zod";
import { Routine } from "./routine.js";

/** A routine that the model has written, with what is known of it. */
export const LearnedRoutine = z.object({
  routine: Routine,
  /**
   * `kept`: each part's steps have taken it from absent to present. `finds`: only the look-ups are proven, and the
   * steps are not yet. `draft`: nothing is proven.
   */
  stage: z.enum(["draft", "finds", "kept"]),
  /** The ids of the `if` steps that a verified row has taken. */
  branches: z.array(z.string()),
  /**
   * The hash of each value that the goal names but the routine does not use. The routine assumes that these are the
   * same in every row.
   */
  assumed: z.record(z.string(), z.string()),
  /** The hash of the goal and the table's layout for which it was written. */
  basis: z.string(),
  /** The row's task in which it was written. */
  task: z.string(),
});
export type LearnedRoutine = z.infer<typeof LearnedRoutine>;

export function parseLearned(bytes: Uint8Array): LearnedRoutine {
  return LearnedRoutine.parse(JSON.parse(new TextDecoder().decode(bytes)));
}
