import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { isGrpcServiceError } from "@temporalio/client";
import pMap from "p-map";
import { z } from "zod";
import { AT_ONCE } from "../store/batches.js";
import { storedTasks } from "../store/store.js";
import { InputError, messageOf } from "../task/errors.js";
import type { Backend } from "./backend.js";
import { Refused, UnknownTask } from "./errors.js";
import { quoted } from "./list.js";
import { describe } from "./progress.js";

/** gRPC's NOT_FOUND. */
const NOT_FOUND = 5;

const TYPES = ["task", "batch", "row"];

/** Temporal deletes in the background, and by default takes up to a minute for a run that has just ended. */
const DELETION_TIMEOUT_MS = 90_000;

/** Returns once the task is gone, and its id free again. */
export async function deleteTask(backend: Backend, id: string): Promise<void> {
  await remove(backend, id);
  const deadline = Date.now() + DELETION_TIMEOUT_MS;
  while (await describe(backend, id)) {
    if (Date.now() > deadline)
      throw new Error(`Task ${id} is gone from the store, but Temporal has yet to delete it.`);
    await sleep(100);
  }
}

/**
 * Removes an ended task, or a batch with its rows' tasks, from Temporal and the store. It is safe to repeat after an
 * interruption.
 */
async function remove(backend: Backend, id: string): Promise<void> {
  const { temporal } = backend;
  const store = await backend.store(id);
  const latest = await describe(backend, id);
  if (latest && !TYPES.includes(latest.type)) throw new Refused(`${id} is a ${latest.type}, not a task.`);
  if (!latest && !(await store.records.start.read())) throw new UnknownTask(id);
  if (latest && !latest.closeTime) {
    if (!(await store.records.outcome.read()))
      throw new Refused(`Task ${id} has not ended. Cancel it first.`);
    // It has ended, and is only delivering its last notification.
    await Promise.allSettled([temporal.workflow.getHandle(id).result()]);
  }

  await deleteRows(backend, id);

  // Temporal's lists lag a moment behind, so the latest run is added explicitly.
  const runs = new Set<string>();
  for await (const { runId } of temporal.workflow.list({ query: `WorkflowId = ${quoted(id)}` }))
    runs.add(runId);
  if (latest) runs.add(latest.runId);
  for (const runId of runs) {
    await temporal.workflowService
      .deleteWorkflowExecution({
        namespace: temporal.options.namespace,
        workflowExecution: { workflowId: id, runId },
      })
      .catch((error: unknown) => {
        if (!isGrpcServiceError(error) || Number(error.code) !== NOT_FOUND) throw error;
      });
  }
  await store.delete();
}

/** A row that was skipped names the task of an earlier batch, which stays. */
async function deleteRows(backend: Backend, id: string): Promise<void> {
  const { batch } = await backend.store(id);
  for (let chunk = 0, results; (results = await batch.results(chunk)).length > 0; chunk++) {
    await pMap(
      results.flatMap((result) => result?.task ?? []),
      async (task) => {
        // In a batch of version 0.1, the next attempt may be a second check of the same row.
        for (const each of [task, task.replace(/\d+$/, (attempt) => String(Number(attempt) + 1))]) {
          if ((await batchOf(backend, each)) === id) await remove(backend, each);
        }
      },
      AT_ONCE,
    );
  }
}

async function batchOf(backend: Backend, task: string): Promise<string | undefined> {
  return (await (await backend.store(task)).records.start.read())?.batch;
}

/** Deletes the tasks that ended before `time`, and yields their ids. One that fails holds up no other. */
export async function* deleteEndedBefore(
  backend: Backend,
  time: Date,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  // Every comparison with an invalid Date is false, so all tasks would be deleted.
  if (!z.date().safeParse(time).success)
    throw new InputError(`deleteEndedBefore takes a valid Date, not ${inspect(time)}.`);
  let failure: Error | undefined;
  for (const id of await storedTasks(await backend.bucket())) {
    if (signal?.aborted) return;
    try {
      const ended = await endedAt(backend, id);
      if (!ended || ended >= time) continue;
      // A row is deleted with its batch, since the batch's download needs the row's files.
      const batch = await batchOf(backend, id);
      if (batch !== undefined && (await (await backend.store(batch)).records.start.read())) continue;
      await remove(backend, id);
      yield id;
    } catch (cause) {
      // An unknown task has just been deleted by another worker.
      if (!(cause instanceof UnknownTask))
        failure ??= new Error(`Task ${id}: ${messageOf(cause)}`, { cause });
    }
  }
  if (failure) throw failure;
}

/** A task that was terminated has no outcome record. Once Temporal has forgotten it too, its start time is used. */
async function endedAt(backend: Backend, id: string): Promise<Date | undefined> {
  const { records } = await backend.store(id);
  const outcome = await records.outcome.read();
  if (outcome) return new Date(outcome.at);
  const latest = await describe(backend, id);
  if (latest) return TYPES.includes(latest.type) ? latest.closeTime : undefined;
  const start = await records.start.read();
  return start && new Date(start.at);
}
