// Extra checks around a save, which apply only to a routine that the model has written.
import { StepsStopped } from "../../routines/failure.js";
import { idOfBranch } from "../../routines/ids.js";
import type { Interpreter } from "../../routines/interpreter.js";
import type { LearnedRoutine } from "../../task/learned.js";
import { allSteps, type Step } from "../../task/routine.js";
import type { SandboxContext } from "../context.js";
import type { GuardedDriver, Subject } from "../steps.js";
import type { GrantParams } from "./grant.js";
import { lookUpPart } from "./look-up.js";

/** A step before the save may have saved already, and the save would then enter the row again. */
export async function requireUnsaved(
  context: SandboxContext,
  driver: GuardedDriver,
  subject: Subject,
  { part, read }: { part: number; read: Record<string, string> },
  steps: Step[],
): Promise<void> {
  if (!allSteps(steps).some((step) => "click" in step || "press" in step || "then" in step)) return;
  const observing = {
    subject,
    steps: driver.interpreterFor(subject, read),
    aside: true,
    doubleChecksPasses: false,
  };
  const { presence } = await lookUpPart(context, observing, part);
  if (presence.kind !== "absent" && presence.kind !== "unknown")
    throw new StepsStopped({ cause: "broken", detail: "The part is in the app before its save." });
}

/** The model cannot know that a button only opens a dialog until it has tried, and must then be free to go on. */
export async function requireSent(
  { sandbox, log }: SandboxContext,
  { latest: { answer } }: Interpreter,
  part: string,
  grant: GrantParams | undefined,
): Promise<void> {
  if (!answer?.only || answer.outside || answer.writes.some(({ isOpen }) => isOpen)) return;
  if (answer.only === "calls") {
    const writes = grant && (await sandbox.passed(log.task)).writes;
    if (!writes || writes.some((write) => write.part === part && write.number === grant.number)) return;
  }
  throw new StepsStopped({
    cause: "broken",
    detail: `Its save sent no write. ${answer.error ? `The page says: ${answer.error}` : "If it has only opened a dialog, make it an ordinary step, and save with the dialog's button."}`,
  });
}

export function requireSupervised({ branches }: Interpreter, learned: LearnedRoutine): void {
  const fresh = [...branches].find((step) => !learned.branches.includes(idOfBranch(step)));
  if (fresh && "if" in fresh)
    throw new StepsStopped({
      cause: "unsupervised",
      detail: `This is the first row to take the steps under "if: ${fresh.if}", so the model has to see the form before its save.`,
    });
}
