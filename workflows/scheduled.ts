import { CancellationScope, executeChild, workflowInfo } from "@temporalio/workflow";
import { initialTally } from "../task/batch.js";
import { runOf, type ScheduleInput } from "../task/schedule.js";
import { initialStatus } from "../task/status.js";
import { startOptions } from "../task/workflow.js";
import { onQueue } from "./activities.js";

/** One run of a schedule. It lasts as long as its task or batch, so that the schedule skips a run that would overlap. */
export async function scheduled({ schedule, hostQueue }: ScheduleInput): Promise<void> {
  const { workflowId } = workflowInfo();
  const id = runOf(workflowId);
  const staged = await onQueue(hostQueue, "Read the files").stageRun(schedule, workflowId);
  if (!staged) return;
  const { type, input, goal } = staged;
  const status = { ...initialStatus(id), batch: type === "batch" ? initialTally(input) : undefined };
  try {
    await executeChild(type, {
      ...startOptions(status, goal),
      args: [input],
      parentClosePolicy: "REQUEST_CANCEL",
    });
  } finally {
    // A folder that cannot be written must not hold the next runs up. The files stay in the store.
    const options = { retry: { initialInterval: "1 second", maximumAttempts: 10 } } as const;
    await CancellationScope.nonCancellable(() =>
      onQueue(hostQueue, "Write the files", options).deliver(schedule, id),
    );
  }
}
