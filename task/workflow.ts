import { z } from "zod";
import { Hash, type StoredFile } from "./log.js";
import type { TaskFile } from "./spec.js";
import { Status } from "./status.js";
import { asCode, brief } from "./text.js";

/** The argument of the `task` workflow. */
export interface TaskInput {
  task: TaskFile;
  /** The blobs of the task's `files`, already in the store under its id. */
  files?: StoredFile[];
  /**
   * Why a scheduled run cannot start. The task fails with this reason, so that people are notified as for any failure.
   */
  fault?: string;
}

/** The search attribute that holds a task's state. */
export const STATE_KEY = { name: "DeskhandState", type: "KEYWORD" } as const;

/** The task queue on which tasks wait for a free sandbox. Only hosts with spare capacity poll it. */
export function capacityQueue(queue: string): string {
  return `${queue}@intake`;
}

/** After a crash, this is how long the workflow waits for the worker that was running its code. */
export const WORKFLOW_TASK_TIMEOUT_MS = 4000;

/** What the `progress` query returns. */
export const Progress = z.object({ status: Status, head: Hash.nullable() });
export type Progress = z.infer<typeof Progress>;

/** What the `order` Update returns. Without `why`, the order has taken effect. */
export const Outcome = z.object({ why: z.string().optional(), isSoAlready: z.boolean().optional() });
export type Outcome = z.infer<typeof Outcome>;

/** What the `desktop` query returns. `takeover` identifies the pause during which a person may give input. */
export const SandboxLocation = z
  .object({ queue: z.string(), sandbox: z.string(), takeover: z.number().optional() })
  .nullable();
export type SandboxLocation = z.infer<typeof SandboxLocation>;

/** Tells this version's workflows from those of version 0.1, whose memo has no `format`. */
export const WORKFLOW_FORMAT = 2;

/**
 * What a task keeps in its workflow's memo, where it can be read in lists and without a worker.
 * Temporal drops a key whose value is null or an empty list, hence the defaults.
 */
export const Memo = Progress.extend({
  format: z.int().optional(),
  goal: z.string(),
  /** When the task's first session began. */
  started: z.string().optional(),
  /** The sandboxes that the task still needs. Hosts close any other sandbox that it opened. */
  sandboxes: z.array(z.string()).default([]),
  head: Progress.shape.head.default(null),
});
export type Memo = z.infer<typeof Memo>;

/** How a task or a batch is started, by a client or by another workflow. */
export function startOptions(status: Status, goal: string) {
  const memo: Memo = { format: WORKFLOW_FORMAT, goal: brief(goal, 200), status, head: null, sandboxes: [] };
  return {
    workflowId: status.id,
    workflowIdReusePolicy: "REJECT_DUPLICATE" as const,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
    memo,
    typedSearchAttributes: [{ key: STATE_KEY, value: "running" }],
    staticSummary: asCode(brief(goal, 100)),
  };
}
