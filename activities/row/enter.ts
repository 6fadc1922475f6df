import { StepsStopped } from "../../routines/failure.js";
import type { Interpreter } from "../../routines/interpreter.js";
import { judgeSave, LOST_SAVE, type Save } from "../../rows/save.js";
import type { RowMemory, StepsOutcome } from "../../rows/state.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { describeStep, type PageStep } from "../../task/page-step.js";
import { routineOf } from "../../task/spec.js";
import type { Dependencies, Desk } from "../step.js";
import { grantWrite } from "./grant.js";
import { openRow, type RowOrder } from "./order.js";
import { withSteps } from "./with-steps.js";

export interface EnterOrder extends RowMemory {
  order: RowOrder;
  /** That of the steps, under which the guard notes whether their save has left. */
  name: string;
  part: number;
  read: Record<string, string>;
  /** The number of the grant that lets its save pass, where a person has approved the table. */
  grant: number | undefined;
}

export interface Entered {
  outcome: StepsOutcome;
  /** See `SaveAnswer`. */
  shapes?: string[];
}

const FATES: Record<Save["fate"], string> = {
  unsent: "The page sent nothing.",
  unanswered: "The app did not say that it took the save.",
  answered: "The app answered the save.",
  refused: "The app refused the save.",
  turned_away: "The app turned the save away for now.",
};

export function createEnter(dependencies: Dependencies) {
  const { store } = dependencies;
  const partOf = ({ spec }: Desk, index: number) => routineOf(spec)?.parts[index] ?? { name: "", steps: [] };

  return withSteps<EnterOrder, Entered>(dependencies, {
    title: (desk, { part }) => partOf(desk, part).name,
    describe: ({ outcome }) =>
      outcome.kind === "saved" ? `${FATES[outcome.save.fate]} ${outcome.save.error ?? ""}`.trim() : undefined,

    async ifLost({ sandbox }, { name }, detail) {
      const hasLeft = await sandbox.hasSent(name).catch(() => true);
      return {
        outcome: hasLeft
          ? { kind: "saved", save: LOST_SAVE, read: {} }
          : { kind: "stopped", failure: { cause: "interrupted", detail } },
      };
    },

    async run(desk, driver, { order, name, part: index, read, grant, done, inDoubt }) {
      const part = partOf(desk, index);
      const { table, app, remember } = await openRow(store, order);
      const { dryRun } = table.rules;
      const known = dryRun ? await store(order.batch).rows.shapes(table.spec.name, app).read() : undefined;
      const steps = driver.interpreterFor(
        desk.log.origin,
        read,
        dryRun ? { keeps: "unknown", shapes: known?.shapes ?? [] } : undefined,
      );
      const all = "lookUp" in part && part.lookUp ? part.steps : steps.fromFreshPage(part.steps);
      const save = all.find((step) => "save" in step);
      try {
        if (grant !== undefined && save) await grantWrite(desk, grant);
        await steps.run(all.filter((step) => step !== save));
        if (!save) return { outcome: { kind: "ran", read: steps.read } };

        const step = steps.commitStep(save);
        const remembered = dryRun || remember({ state: "begun", done, inDoubt: [...inDoubt, part.name] });
        await steps.noting("Read the form back", () => Promise.all([steps.readBack(), remembered]));
        if (dryRun) return { outcome: { kind: "ran", read: steps.read } };
        return await steps.noting(describeStep(step), () => send(desk.sandbox, steps, step, name));
      } catch (error) {
        if (error instanceof StepsStopped) return { outcome: { kind: "stopped", failure: error.failure } };
        throw error;
      }
    },
  });
}

/** Throws `StepsStopped` only where it is certain that the save has not left. */
async function send(sandbox: Sandbox, steps: Interpreter, step: PageStep, mark: string): Promise<Entered> {
  await sandbox.mark(mark, true);
  const cutOff = await steps.perform(step).then(
    () => undefined,
    (error: unknown) => {
      if (!(error instanceof StepsStopped)) throw error;
      const { obstacle } = steps.latest;
      if (error.failure.cause === "denied" || (obstacle && obstacle.cause !== "error")) throw error;
      return error;
    },
  );
  // The executor does one step at a time, so this also waits for a click that was cut off on our side.
  const answer = await steps.answer().catch((error: unknown) => {
    if (!(error instanceof StepsStopped)) throw error;
  });
  if (cutOff && !(await sandbox.hasSent(mark))) throw cutOff;
  const save = answer && !cutOff ? judgeSave(answer) : LOST_SAVE;
  // A request that failed without leaving the sandbox, as while the guard was away, has reached nobody.
  if (
    save.fate === "unanswered" &&
    answer?.writes.every(({ isOpen }) => !isOpen) &&
    !(await sandbox.hasSent(mark))
  )
    throw new StepsStopped({ cause: "unavailable", detail: "The save did not reach the app." });
  return { outcome: { kind: "saved", save, read: steps.read }, shapes: answer?.shapes };
}
