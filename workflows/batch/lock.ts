import { WorkflowExecutionAlreadyStartedError } from "@temporalio/common";
import { condition, defineSignal, setHandler, sleep, startChild, workflowInfo } from "@temporalio/workflow";
import { WORKFLOW_TASK_TIMEOUT_MS } from "../../task/workflow.js";
import type { BatchRun } from "./run.js";

const releaseSignal = defineSignal("release");

/**
 * A lock, held while this workflow runs. Temporal allows one running workflow for each id, and the store has no
 * conditional writes to do the same.
 */
export async function lock(): Promise<void> {
  let released = false;
  setHandler(releaseSignal, () => void (released = true));
  await condition(() => released);
}

/** Runs `work` under the lock `id`. Returns without running it if the wait has made the history too long. */
export async function withLock(run: BatchRun, id: string, work: () => Promise<void>): Promise<void> {
  for (let tries = 1; !workflowInfo().continueAsNewSuggested; tries++) {
    // However this run ends, the lock ends with it.
    const options = {
      workflowId: id,
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      cancellationType: "ABANDON",
    } as const;
    const held = await startChild(lock, options).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
    run.waitingForLock(!held);
    if (held) {
      await work();
      await held.signal(releaseSignal);
      return held.result();
    }
    await sleep(Math.min(tries, 30) * 1000);
  }
}
