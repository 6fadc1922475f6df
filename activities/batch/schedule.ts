import { join } from "node:path";
import { getClient } from "@temporalio/activity";
import { WorkflowFailedError, WorkflowNotFoundError } from "@temporalio/client";
import { review } from "../../routines/review.js";
import { downloadFiles } from "../../store/files.js";
import { jobFile } from "../../store/jobs.js";
import { downloadResults } from "../../store/results.js";
import { stageBatch, stageTask } from "../../store/staging.js";
import type { BatchInput } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { dueOf, runOf, twinOf } from "../../task/schedule.js";
import { fillSpec } from "../../task/template.js";
import { brief } from "../../task/text.js";
import type { TaskInput } from "../../task/workflow.js";
import type { Dependencies } from "../context.js";

export type Staged = { goal: string } & (
  | { type: "task"; input: TaskInput }
  | { type: "batch"; input: BatchInput }
);

/** These run on the host that has a schedule's files. `id` is that of the run's task or batch. */
export function createScheduleActivities({ store, home }: Dependencies) {
  return {
    /**
     * Reads the files and the table as they are now. A fault in them becomes a task that fails, where people will see
     * it. Undefined where this run is not to take place.
     */
    async stageRun(schedule: string, workflowId: string): Promise<Staged | undefined> {
      const job = await jobFile(home, schedule).read();
      // When the clocks go back, Temporal starts two runs for one time of day in some zones, and one in others.
      const twin = twinOf(dueOf(workflowId), job);
      if (twin && (await store(runOf(workflowId.replace(dueOf(workflowId), twin))).records.start.read()))
        return undefined;

      const id = runOf(workflowId);
      const { spec, table, options } = job;
      const goal = brief(table === undefined ? fillSpec(spec).goal : spec.goal, 200);
      try {
        if (table === undefined)
          return { goal, type: "task", input: await stageTask(async () => store(id), spec) };
        const { readTable } = await import("../../tables/read.js");
        return {
          goal,
          type: "batch",
          input: await stageBatch(store(id), await readTable(spec, table, options, review(spec))),
        };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const task = { goal: `Run the schedule ${schedule}.`, notify: spec.notify };
        return { goal: task.goal, type: "task", input: { task, fault: error.message } };
      }
    },

    /** Writes a run's files into a folder of its own. One that was terminated has none. */
    async deliver(schedule: string, id: string): Promise<void> {
      // An upgrade may have given the task a new run, which is not the child that the schedule's workflow waited for.
      await getClient()
        .workflow.result(id)
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError)) throw error;
        });
      const { records, entries, blobs } = store(id);
      const outcome = await records.outcome.read();
      const end = outcome && (await entries.get(outcome.head)).event;
      if (end?.kind !== "end") return;
      const folder = join((await jobFile(home, schedule).read()).out, id);
      const files = await downloadFiles(blobs, end.files, folder);
      if (end.status.batch) await downloadResults(store, end.status, folder, files);
    },
  };
}
