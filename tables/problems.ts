import { InputError } from "../task/errors.js";

/** Enough to show a pattern, and few enough for one line. */
const PROBLEMS_SHOWN = 5;

/** What is wrong with a table's rows. Each problem is a sentence, and the message has the first few. */
export class BadRows extends InputError {
  constructor(
    readonly problems: string[],
    prefix = "",
  ) {
    const unshown = problems.length - PROBLEMS_SHOWN;
    const shown = problems.slice(0, PROBLEMS_SHOWN).join(" ") + (unshown > 0 ? ` And ${unshown} more.` : "");
    super(`${prefix}${shown}`.replace(/[\r\n]+/g, " "));
  }
}

/** Throws one error for all of them, if there are any. */
export function refuseProblems(problems: string[]): void {
  if (problems.length > 0) throw new BadRows(problems);
}

export function problemsOf(error: unknown): string[] {
  if (error instanceof BadRows) return error.problems;
  if (error instanceof InputError) return [error.message];
  throw error;
}
