// What comes before and after the model's turns in a row. The turns themselves are those of any task.
import { StepsStopped } from "../../routines/failure.js";
import { judgeModelSave, LOST_SAVE, type Save } from "../../rows/save.js";
import type { AgentJob, RowMemory } from "../../rows/state.js";
import type { Hash } from "../../task/log.js";
import type { Fence } from "../../task/page-step.js";
import { routineOf } from "../../task/spec.js";
import { isOffline } from "../../task/template.js";
import { type Dependencies, lease, type SandboxContext, sandboxActivity } from "../context.js";
import { showTarget } from "../desktop.js";
import { grantModel } from "./grant.js";
import { openRow, type RowParams } from "./params.js";
import { loadLearned, withLearned } from "./plan.js";
import { withSteps } from "./with-steps.js";

export interface AgentParams extends RowMemory {
  params: RowParams;
  job: AgentJob;
  /** The name under which the guard records whether a write has left the sandbox. */
  mark: string;
  epoch: number;
  /** The task's `open` is opened first. */
  opens: boolean;
  /** The number of the grant for its save, where a person has approved the table. */
  grant: number | undefined;
  /** The name of the part that is to be done next, and the model's routine that has it. */
  part: string;
  routine: Hash | undefined;
}

export interface Sent {
  save?: Save | undefined;
  wasFenced?: boolean;
  /** The model has sent the row's key in some request, even one that is declared not to be a save. */
  hasSentKey?: boolean;
}

const KEEP_ALL: Fence = { keeps: "unknown", shapes: [] };

export function createAgentActivities(dependencies: Dependencies) {
  const sentByGuard = async ({ sandbox }: SandboxContext, mark: string): Promise<Sent> => ({
    save: (await sandbox.hasSent(mark).catch(() => true)) ? LOST_SAVE : undefined,
  });

  return {
    /** Returns what the model should know where the task's `open` failed. */
    prepareAgent: sandboxActivity(
      dependencies,
      async (
        context,
        { params, job, mark, epoch, opens, grant, part, routine, done, inDoubt }: AgentParams,
      ) => {
        const { log, sandbox, spec } = context;
        await sandbox.renew(lease(dependencies.hostLostMs));
        if (job === "enter")
          await (await openRow(dependencies.store, params)).remember({ state: "begun", done, inDoubt });
        const problem = opens ? await showTarget(context, { key: `open:${mark}`, epoch }) : undefined;
        if (isOffline(spec, context.apps)) return problem;
        if (grant !== undefined) {
          const first = routineOf(withLearned(log.origin, await loadLearned(log.store, routine)).spec)
            ?.parts[0];
          await grantModel(context, grant, part, first, done.length === 0);
        }
        await sandbox.watch(log.origin.row?.key ?? [], job === "enter" ? null : { keeps: "key" });
        await sandbox.mark(mark, false);
        return problem;
      },
    ),

    /** What the model has sent since `mark`. If it `hasFailed`, its page may send nothing more. */
    sentByAgent: withSteps<{ mark: string; hasFailed: boolean }, Sent>(dependencies, {
      title: () => "What the model has sent",
      describe: () => undefined,
      ifLost: (context, { mark }) => sentByGuard(context, mark),
      async run(context, driver, { mark, hasFailed }) {
        if (hasFailed) await context.sandbox.look("settled");
        const steps = driver.interpreterFor(context.log.origin, {}, hasFailed ? KEEP_ALL : undefined);
        try {
          const answer = await steps.answer();
          const hasLeft = await context.sandbox.hasSent(mark);
          // Input outside the browser can reach an app only through the guard.
          const save = judgeModelSave({ ...answer, outside: answer.outside && hasLeft });
          // Where rules let the guard read the requests, it knows which of them are declared to be no saves.
          const isExcused =
            !hasLeft &&
            context.spec.approve.requests.length > 0 &&
            answer.writes.every(({ isOpen }) => !isOpen);
          return {
            save: isExcused ? undefined : save,
            hasSentKey: save?.hasKey,
            wasFenced: steps.latest.fenced !== undefined,
          };
        } catch (error) {
          if (error instanceof StepsStopped) return sentByGuard(context, mark);
          throw error;
        }
      },
    }),
  };
}
