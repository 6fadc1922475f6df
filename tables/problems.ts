import { InputError } from "../task/errors.js";

/** Enough to show a pattern, and few enough for one line. */
const PROBLEMS_SHOWN = 5;

/** Throws one `InputError` for all of them, if there are any. Each is a sentence. */
export function refuseProblems(problems: string[]): void {
  if (problems.length === 0) return;
  const unshown = problems.length - PROBLEMS_SHOWN;
  throw new InputError(
    problems.slice(0, PROBLEMS_SHOWN).join(" ") + (unshown > 0 ? ` And ${unshown} more.` : ""),
  );
}
