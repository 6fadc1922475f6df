import { ApplicationFailure, getClient } from "@temporalio/activity";
import { WorkflowNotFoundError } from "@temporalio/client";
import pMap from "p-map";
import { AT_ONCE } from "../../store/batches.js";
import { type BatchRules, CHUNK_ROWS, RowResult, type Table, type TableRow } from "../../task/batch.js";
import { stemOf } from "../../task/id.js";
import type { Hash } from "../../task/log.js";
import type { RowEnd } from "../../task/status.js";
import { brief } from "../../task/text.js";
import { beginLog } from "../lifecycle.js";
import { type Dependencies, type Step, step } from "../step.js";
import { fitOf, type RowOrder, specOf } from "./row.js";
import { SETTLE_IT, standingOf, taskOf } from "./standing.js";
import { type BatchRef, chooseCopy, currentFiles } from "./working-copy.js";

/** A request is read in a terminal or a chat, and travels in Temporal's history. */
const ROWS_SHOWN = 50;

/** What the workflow's decisions need of the table. */
export interface BatchPlan extends Pick<BatchRules, "parallel" | "usd"> {
  chunks: number;
  /** The id of the workflow that keeps other batches off the task's `files`, if it has any. */
  lock?: string;
  /** What a person is asked before the first row, where the task has request rules. */
  approval?: string;
}

/** A row that a lane may start. `fit` is the same for rows that can share a desktop. */
export type Claim = Pick<RowOrder, "attempt" | "doubtful" | "routine"> & {
  row: number;
  key: string;
  task: string;
  fit: string;
};

export function createBatchActivities({ store }: Dependencies) {
  async function open({ batch: id, table: hash }: Omit<BatchRef, "copy">) {
    const { batch } = store(id);
    return { batch, table: await batch.table(hash) };
  }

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
      if (known && !known.closeTime) {
        throw ApplicationFailure.retryable(
          `Row ${row.row} is under way in another batch, as ${task}.`,
          "RowBusy",
        );
      }
      if (!known && attempt > from && !(await store(task).records.start.read())) return attempt;
    }
  }

  return {
    async beginBatch(id: string, hash: Hash) {
      const { batch, table } = await open({ batch: id, table: hash });
      const { spec, files, rules, chunks } = table;
      const [first, ...rest] = await batch.rows(table, 0);
      const batchPlan: BatchPlan = {
        parallel: rules.parallel,
        usd: rules.usd,
        chunks: chunks.length,
        lock: files.length > 0 ? `files:${stemOf(spec.name)}` : undefined,
        approval:
          first && spec.approve.requests.length > 0 ? describeTable(id, table, [first, ...rest]) : undefined,
      };
      return { ...(await beginLog(store, id, { kind: "task", spec, files, table: hash })), batchPlan };
    },

    async chooseCopy(ref: Omit<BatchRef, "copy">): Promise<string> {
      return chooseCopy(store, ref.batch, (await open(ref)).table);
    },

    /** Ends the rows of a chunk that their records settle, and returns the indices of the others. */
    async survey(ref: BatchRef, chunk: number): Promise<{ ended: RowEnd[]; open: number[] }> {
      const { batch, table } = await open(ref);
      const standing = async (row: TableRow) =>
        standingOf(store, { ...table, ...ref }, row, await batch.record(row).read());
      const standings = await pMap(await batch.rows(table, chunk), standing, AT_ONCE);
      const results = standings.map((each) => (typeof each === "string" ? null : each));
      await batch.packed(chunk).write(results);
      const where = (wanted: string) =>
        standings.flatMap((each, at) => (each === wanted ? [chunk * CHUNK_ROWS + at] : []));
      // Checks can settle a doubt only once the browser is signed in, which other rows see to.
      return {
        ended: results.flatMap((result) => result?.state ?? []),
        open: [...where("free"), ...where("doubtful")],
      };
    },

    /** Fails while another batch runs the row. Returns how the row ends where that batch has settled it. */
    async claim(ref: BatchRef, index: number): Promise<Claim | RowEnd> {
      const { batch, table } = await open(ref);
      const row = await batch.row(table, index);
      const attempt = await nextAttempt(row, (await batch.record(row).read())?.attempt ?? 0);
      // Read again, since only now is it certain that no task is about to change it.
      const standing = await standingOf(store, { ...table, ...ref }, row, await batch.record(row).read());
      if (typeof standing !== "string") {
        await batch.result(index).write(standing);
        return standing.state;
      }
      return {
        row: row.row,
        key: brief(row.key, 60),
        task: taskOf(row, attempt),
        attempt,
        doubtful: standing === "doubtful",
        routine: table.rules.routine,
        fit: fitOf(specOf(table, row), await currentFiles(store, ref, table)),
      };
    },

    /** Ends a row whose task did not live to report. */
    async writeOff({ index, attempt, doubtful, ...ref }: RowOrder, why: string): Promise<RowEnd> {
      const { batch, table } = await open(ref);
      const told = await batch.result(index).read();
      if (told) return told.state;
      const row = await batch.row(table, index);
      const record = await batch.record(row).read();
      const own = record?.attempt === attempt ? record.state : undefined;
      const state = own === "begun" ? "unknown" : (own ?? (doubtful ? "unknown" : "failed"));
      const reason = state === "unknown" ? `${why} It may have been entered. ${SETTLE_IT}` : why;
      await batch.result(index).write(RowResult.parse({ state, reason, task: taskOf(row, attempt) }));
      return state;
    },

    /** Lets a chunk's results be read with one request. */
    async pack({ batch: id }: BatchRef, chunk: number): Promise<void> {
      const { batch } = store(id);
      await batch.packed(chunk).write(await batch.results(chunk));
    },

    /** Makes the working copy the batch's own ~/work, so that it goes back to the user as a task's files do. */
    keepFiles: (at: Step, ref: BatchRef) =>
      step(store, at, async (log) => {
        const files = await currentFiles(store, ref, (await open(ref)).table);
        log.add({ kind: "checkpoint", files: files.map((file) => ({ ...file, stamp: "" })), skipped: [] });
      }),
  };
}

function describeTable(id: string, { spec, columns, total }: Table, rows: TableRow[]): string {
  const { requests } = spec.approve;
  const line = (cells: (string | number | undefined)[]) =>
    cells.map((cell) => JSON.stringify(cell)).join(" ");
  const shown = rows
    .slice(0, ROWS_SHOWN)
    .map(({ row, values }) => brief(line([row, ...columns.map((name) => values[name])]), 500));
  return [
    `Approve ${total} ${total === 1 ? "row" : "rows"} of ${brief(spec.name)}. Each that is not done yet may then send one request that holds its values and matches: ${[requests].flat().join(", ")}`,
    `row ${line(columns)}`,
    ...shown,
    ...(total > shown.length
      ? [`And ${total - shown.length} more. The console shows all, as does: deskhand status ${id} --json`]
      : []),
  ].join("\n");
}
