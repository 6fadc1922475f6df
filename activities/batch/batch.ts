import { ApplicationFailure, getClient } from "@temporalio/activity";
import { WorkflowNotFoundError } from "@temporalio/client";
import { type BatchRules, RowResult, specOfRow, type TableRow } from "../../task/batch.js";
import { slugOf } from "../../task/id.js";
import type { Hash } from "../../task/log.js";
import type { RowOutcome } from "../../task/status.js";
import { brief } from "../../task/text.js";
import { appendToLog, type Dependencies, type LogPosition } from "../context.js";
import { beginLog } from "../lifecycle.js";
import { fitOf, openRow, type RowParams, taskOf } from "../row/params.js";
import { settledResult, unfinishedResult } from "./earlier.js";
import { openRows, survey, sweep } from "./survey.js";
import { type BatchRef, currentFiles } from "./working-copy.js";

/** What the workflow's decisions need of the table. */
export interface BatchPlan extends Pick<BatchRules, "parallel" | "usd"> {
  /** The id of the workflow that keeps other batches off the task's `files`, if it has any. */
  lock?: string | undefined;
}

/** A row that a lane may start. `fit` is the same for rows that can share a desktop. */
export interface Claim {
  row: number;
  key: string;
  attempt: number;
  task: string;
  fit: string;
}

export function createBatchActivities({ store }: Dependencies) {
  /** The first attempt whose id is unused. Temporal starts an id only once, so two batches cannot both run it. */
  async function nextAttempt(row: TableRow, from: number): Promise<number> {
    for (let attempt = Math.max(from, 1); ; attempt++) {
      const task = taskOf(row, attempt);
      const known = await getClient()
        .workflow.getHandle(task)
        .describe()
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
      if (known && !known.closeTime)
        throw ApplicationFailure.retryable(
          `Row ${row.row} is under way in another batch, as ${task}.`,
          "RowBusy",
        );
      if (!known && attempt > from && !(await store(task).records.start.read())) return attempt;
    }
  }

  return {
    async beginBatch(id: string, hash: Hash) {
      const { spec, files, rules } = await store(id).batch.table(hash);
      const lock = files.length > 0 ? `files:${slugOf(spec.name)}` : undefined;
      const batchPlan: BatchPlan = { parallel: rules.parallel, usd: rules.usd, lock };
      return { ...(await beginLog(store, id, { kind: "task", spec, files, table: hash })), batchPlan };
    },

    survey: (ref: BatchRef) => survey(store, ref),
    openRows: (ref: BatchRef, chunk: number) => openRows(store, ref.batch, chunk),
    sweep: (ref: BatchRef) => sweep(store, ref),

    /** Fails while another batch runs the row. Returns how the row ends where that batch has settled it. */
    async claim(ref: BatchRef, index: number): Promise<Claim | RowOutcome> {
      const { batch, table, row, app, recall } = await openRow(store, { ...ref, index, attempt: 0 });
      const attempt = await nextAttempt(row, (await store(ref.batch).rows.read(row.id, app)).attempt);
      // Read again, since only now is it certain that no task is about to change it.
      const record = attempt > 1 ? await recall() : undefined;
      const settled = await settledResult(store, { ...table, ...ref }, row, record);
      if (settled) {
        await batch.result(index).write(settled);
        return settled.state;
      }
      const fit = fitOf(specOfRow(table, row), await currentFiles(store, ref, table));
      return { row: row.row, key: brief(row.key, 60), task: taskOf(row, attempt), attempt, fit };
    },

    /** Ends a row whose task stopped without reporting its outcome. */
    async writeOff(params: RowParams, why: string): Promise<RowOutcome> {
      const { batch, row, recall } = await openRow(store, params);
      const told = await batch.result(params.index).read();
      if (told) return told.state;
      const result =
        unfinishedResult(await recall(), why) ?? RowResult.parse({ state: "failed", reason: why });
      await batch.result(params.index).write({ ...result, task: taskOf(row, params.attempt) });
      return result.state;
    },

    /** Lets a chunk's results be read with one request. */
    async pack({ batch: id }: BatchRef, chunk: number): Promise<void> {
      const { batch } = store(id);
      await batch.pack([[chunk, await batch.results(chunk)]]);
    },

    /** Makes the working copy the batch's own ~/work, so that it goes back to the user as a task's files do. */
    keepFiles: (at: LogPosition, ref: BatchRef) =>
      appendToLog(store, at, async (log) => {
        const files = await currentFiles(store, ref, await store(ref.batch).batch.table(ref.table));
        log.add({ kind: "checkpoint", files: files.map((file) => ({ ...file, stamp: "" })), skipped: [] });
      }),
  };
}
