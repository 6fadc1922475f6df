import {
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
  WorkflowNotFoundError,
} from "@temporalio/client";
import type { SharedActivities } from "../../activities/index.js";
import type { Store } from "../../store/store.js";

/** What the upgrade works with. These activities need no context, so it calls them as plain functions. */
export interface Upgrader
  extends Pick<SharedActivities, "beginBatch" | "beginRow" | "closeRow" | "sweep" | "keepFiles" | "end"> {
  client: Client;
  store: Store;
}

export function isOld({ memo }: Pick<WorkflowExecutionInfo, "memo">): boolean {
  return memo?.format === undefined;
}

/** The workflow's latest run, if that is one of version 0.1. A listing may lag behind another worker's upgrade. */
export async function oldRun(client: Client, id: string): Promise<WorkflowExecutionDescription | undefined> {
  const run = await client.workflow.getHandle(id).describe().catch(unlessGone);
  return run && isOld(run) ? run : undefined;
}

/** Does nothing where the run has ended already. */
export async function terminate(
  client: Client,
  { workflowId, runId }: Pick<WorkflowExecutionInfo, "workflowId" | "runId">,
): Promise<void> {
  await client.workflow.getHandle(workflowId, runId).terminate("Deskhand was upgraded.").catch(unlessGone);
}

function unlessGone(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
