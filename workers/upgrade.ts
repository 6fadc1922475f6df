// Brings what version 0.1 has left open up to date. Whatever is dealt with is closed last, so the next worker to start
// finds what a killed one has left, and each step can be done again, also by several workers at once.
import type { WorkflowExecutionInfo } from "@temporalio/client";
import type { Logger } from "pino";
import { ZodError } from "zod";
import type { Dependencies } from "../activities/context.js";
import { createSharedActivities } from "../activities/index.js";
import { Tampered } from "../store/blobs.js";
import { ROW_PREFIX } from "../task/batch.js";
import type { Connections } from "./connections.js";
import { endBatch } from "./upgrade/batch.js";
import { endRow } from "./upgrade/row.js";
import { restartTask } from "./upgrade/task.js";
import { isOld, terminate, type Upgrader } from "./upgrade/upgrader.js";

/** Runs before the worker polls, since it cannot replay these workflows. With nothing to do, it makes two listings. */
export async function upgrade(
  { client, bucket }: Connections,
  queue: string,
  dependencies: Dependencies,
  log: Logger,
): Promise<void> {
  const upgrader: Upgrader = { client, store: dependencies.store, ...createSharedActivities(dependencies) };
  const query = `TaskQueue = ${JSON.stringify(queue)} AND ExecutionStatus = 'Running' AND WorkflowType IN ('task', 'batch')`;
  const old: WorkflowExecutionInfo[] = [];
  for await (const info of client.workflow.list({ query })) if (isOld(info)) old.push(info);

  for (const { type, workflowId: task, runId } of old) {
    try {
      if (type === "batch") await endBatch(upgrader, task);
      else if (task.startsWith(ROW_PREFIX)) await endRow(upgrader, task);
      else await restartTask(upgrader, task);
    } catch (error) {
      // An outage fails this start and is made up for by the next. Damage would keep every worker from starting.
      if (!(error instanceof Tampered || error instanceof ZodError)) throw error;
      log.error({ err: error, task }, "A task of version 0.1 is damaged, and is terminated.");
      await terminate(client, { workflowId: task, runId });
    }
  }
  if (old.length > 0) log.info({ workflows: old.length }, "The open workflows of version 0.1 were seen to.");

  // Nothing reads the learned routines, so a store that forbids deleting must not stop the worker.
  await bucket.deletePrefix("routines/").catch((error: unknown) => {
    log.warn({ err: error }, "The learned routines of version 0.1 could not be deleted.");
  });
}
