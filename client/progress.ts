import {
  QueryNotRegisteredError,
  ServiceError,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
  WorkflowNotFoundError,
} from "@temporalio/client";
import { rootCause } from "@temporalio/common";
import type { EventOf, Hash } from "../task/log.js";
import { hasEnded, initialStatus, type Status } from "../task/status.js";
import { Memo, Progress } from "../task/workflow.js";
import { messageOfFailure } from "../workers/payloads.js";
import type { Backend } from "./backend.js";
import { UnknownTask } from "./errors.js";
import { afterOrders, WORKER_DEADLINE_MS, waitingOrders } from "./orders.js";

/** The workflow's latest run, unless Temporal knows none. */
export async function describe(
  { temporal }: Backend,
  id: string,
): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return await temporal.workflow.getHandle(id).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/**
 * A workflow's memo. If the workflow was terminated or timed out, it could not update the memo, so the state is
 * corrected here.
 */
export function memoOf({
  workflowId,
  memo,
  closeTime,
  status: { name },
}: Omit<WorkflowExecutionInfo, "raw">): Memo {
  const said = Memo.safeParse(memo).data ?? {
    goal: "",
    status: initialStatus(workflowId),
    head: null,
    sandboxes: [],
  };
  if (!closeTime || name === "CONTINUED_AS_NEW" || hasEnded(said.status.state)) return said;
  const reason = `The workflow was ended in Temporal: ${name.toLowerCase().replace("_", " ")}.`;
  return {
    ...said,
    status: { ...said.status, state: name === "CANCELLED" ? "cancelled" : "failed", reason, pending: null },
  };
}

/** The last entry of an ended task. It stays in the store after Temporal has forgotten the workflow. */
export async function endOf(
  backend: Backend,
  id: string,
): Promise<(EventOf<"end"> & { head: Hash }) | undefined> {
  const { records, entries } = await backend.store(id);
  const outcome = await records.outcome.read();
  const entry = outcome && (await entries.get(outcome.head));
  return entry?.event.kind === "end" ? { ...entry.event, head: entry.hash } : undefined;
}

/** Reads a task's progress from its worker, or else from Temporal's memo or the store. */
export class ProgressReader {
  /** The worker's last answer, which is valid until the history grows. */
  private last?: { version: string; progress: Progress };

  constructor(
    private readonly backend: Backend,
    private readonly id: string,
  ) {}

  async read(): Promise<Progress> {
    const description = await describe(this.backend, this.id);
    if (description && !description.closeTime) {
      const { status, head } = await this.ask(description);
      const reason =
        status.reason ??
        (await whyStalled(this.backend, status, description)) ??
        (await this.whyRowStalled(status));
      return { head, status: { ...status, reason } };
    }
    const end = await endOf(this.backend, this.id);
    if (end) return { status: end.status, head: end.head };
    if (description) return this.endedFromOutside(description);

    const start = await (await this.backend.store(this.id)).records.start.read();
    if (!start) throw new UnknownTask(this.id);
    const reason = "The task has no outcome, and Temporal no longer knows it.";
    return { status: { ...initialStatus(this.id), state: "failed", reason }, head: start.origin };
  }

  private get handle() {
    return this.backend.temporal.workflow.getHandle(this.id);
  }

  /** A batch is stalled if its oldest active row is. */
  private async whyRowStalled(status: Status): Promise<string | null> {
    const task = status.batch?.active[0]?.task;
    const description = task && (await describe(this.backend, task));
    return description ? whyStalled(this.backend, status, description) : null;
  }

  private async ask(description: WorkflowExecutionDescription): Promise<Progress> {
    const version = `${description.runId}:${description.historyLength}`;
    if (this.last?.version === version) return this.last.progress;
    const progress = await this.query();
    if (progress) {
      this.last = { version, progress };
      return progress;
    }
    const { status: last, head } = memoOf(description);
    const status = afterOrders(last, await waitingOrders(this.backend, this.id));
    // The memo of an ended task lacks its result. It is reported as running until the next poll finds that in the
    // store.
    const isOver = hasEnded(status.state) || (status.state === "waiting" && !status.pending);
    const state = isOver ? "running" : status.state;
    return { head, status: { ...status, state, reason: 'No worker answers. "deskhand up" starts one.' } };
  }

  private async query(): Promise<Progress | undefined> {
    try {
      const deadline = Date.now() + WORKER_DEADLINE_MS;
      return Progress.parse(
        await this.backend.temporal.withDeadline(deadline, () => this.handle.query("progress")),
      );
    } catch (error) {
      // Temporal has several errors for a query that no worker answered in time.
      if (error instanceof ServiceError) return undefined;
      throw error;
    }
  }

  /** The log's head is known only to the workflow, which can still be replayed and asked. */
  private async endedFromOutside(description: WorkflowExecutionDescription): Promise<Progress> {
    const memo = memoOf(description);
    const { state, reason } = memo.status;
    const answer = await this.query().catch((error: unknown) => {
      // This is how the client reports a history that no longer replays, such as that of a batch of version 0.1.
      if (!(error instanceof QueryNotRegisteredError)) throw error;
    });
    const { status, head } = answer ?? memo;
    const cause = await this.handle.result().then(String, (error: Error) => rootCause(error.cause));
    return {
      head,
      status: {
        ...status,
        state,
        pending: null,
        reason: description.status.name === "FAILED" ? (cause ?? reason) : reason,
      },
    };
  }
}

/** A workflow does not see its activities' retries, so they are read from Temporal's description of it. */
async function whyStalled(
  { temporal }: Backend,
  { state }: Status,
  { raw }: WorkflowExecutionDescription,
): Promise<string | null> {
  if (state !== "running") return null;
  const failure = raw.pendingActivities?.find(
    ({ lastFailure, activityType }) => lastFailure && activityType?.name !== "notify",
  )?.lastFailure;
  if (!failure) return null;
  if (failure.timeoutFailureInfo) return "The worker stopped answering. Trying again.";
  return `${await messageOfFailure(temporal.options.loadedDataConverter, failure)} Trying again.`;
}
