// `deskhand/workflow`, for the user's own workflows. It imports nothing of Temporal's, so any version of the SDK will do.
import { Spec, type TaskFile } from "./spec.js";
import { initialStatus, type Status } from "./status.js";
import { fillSpec } from "./template.js";
import { startOptions, type TaskInput } from "./workflow.js";

export type { Status, TaskFile };

/** The type of the workflow `task`. */
export type TaskWorkflow = (input: TaskInput) => Promise<Status>;

export interface ChildOptions {
  /** The same id never starts a second task. */
  id: string;
  /** The task queue of Deskhand's workers. */
  taskQueue: string;
}

/** The options of `executeChild("task", …)` and `startChild("task", …)`. */
export function asChild(task: TaskFile, { id, taskQueue }: ChildOptions) {
  // Throwing here would block the parent workflow, so an invalid task is passed on and fails the child instead.
  const spec = Spec.safeParse(task).data;
  const args: [TaskInput] = [{ task }];
  return {
    ...startOptions(initialStatus(id), spec ? fillSpec(spec).goal : ""),
    taskQueue,
    args,
    // Temporal's default would terminate the task, without its files or an end to its log.
    parentClosePolicy: "REQUEST_CANCEL" as const,
  };
}
