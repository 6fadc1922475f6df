import { CancellationScope, CancelledFailure, workflowInfo } from "@temporalio/workflow";
import { start } from "../rows/machine.js";
import type { RowEnding } from "../rows/state.js";
import { isUndone } from "../task/batch.js";
import { initialStatus, type Status } from "../task/status.js";
import { shared } from "./activities.js";
import type { RowInput } from "./batch/reports.js";
import { deliverCancellation } from "./cancellation.js";
import { continueWith, sealLog } from "./ending.js";
import { People } from "./people.js";
import { answerQueries } from "./queries.js";
import { Commands } from "./row/commands.js";
import { leaveDesktop, reviewWrites, takeLane } from "./row/desktop.js";
import { conclude } from "./row/lesson.js";
import { RowRun, type RowTaskState } from "./row/run.js";
import { Orders } from "./signals.js";
import { initialState, taskFailure } from "./state.js";

/** One row of a table. rows/machine.ts decides what comes next, and this workflow carries it out. */
export async function row(input: RowInput | { continued: RowTaskState }): Promise<Status> {
  let queried: RowRun | undefined;
  const firstStatus = initialStatus(workflowInfo().workflowId);
  answerQueries(() => queried, firstStatus);
  const orders = new Orders();
  const { cancelRequested } = CancellationScope.current();

  // Even a cancelled row must find out what it has saved, and record that.
  return CancellationScope.nonCancellable(async () => {
    const run = new RowRun("continued" in input ? input.continued : await begin(input, firstStatus));
    queried = run;
    const { state } = run;
    const people = new People(run);
    const commands = new Commands(run, people);
    orders.open(run, people);
    cancelRequested.catch((error: unknown) => {
      run.haltFor(error);
      run.haltInput();
      deliverCancellation();
    });

    if (!run.hasLane) {
      await takeLane(run);
      const replanned = await commands.replan(state.memory);
      if (replanned) run.dispatch(replanned);
    }
    for (;;) {
      const { command, halt } = state.row;
      if (command.do === "end") return close(run, command.ending);
      if (commands.agent.hasHandedOver && !halt) return continueWith(run);
      run.dispatch(await commands.carryOut(command));
    }
  });
}

async function begin(input: RowInput, status: Status): Promise<RowTaskState> {
  const { cursor, plan, rowPlan, memory, traits } = await shared("Begin the log").beginRow(
    status.id,
    input.params,
    input.routine,
  );
  const row = start(rowPlan, memory);
  return {
    ...initialState(status, cursor, plan),
    ...input,
    ...traits,
    row,
    memory,
    approved: [],
    reports: 0,
    cleared: 0,
    shapes: [],
  };
}

async function close(run: RowRun, ending: RowEnding): Promise<Status> {
  const { state } = run;
  const { params, row, shapes, status } = state;
  run.outcomeDecided();
  const isEntered = ending.state === "succeeded" || ending.state === "skipped";
  const fault = state.refusal ?? (await reviewWrites(run, ending));
  const verdict = fault
    ? { omen: "fatal" as const, fault }
    : { omen: ending.omen, fault: ending.omen === "fatal" ? ending.why : undefined };
  const { learned, note, ...left } = conclude(run, ending);
  await leaveDesktop(run, isEntered);
  if (note) run.note(note);
  // The next row can start before this one is recorded, unless it needs this row's files or its new routine.
  if (!state.sharesFiles && !learned) run.releaseLane({ ...verdict, ...left });
  const closing = {
    ending,
    shapes: [...shapes],
    learned,
    read: row.read,
    done: row.done,
    inDoubt: row.inDoubt,
    output: status.output,
    usage: status.usage,
  };
  const { fit, by, output, routine, ...result } = await run.append((at) =>
    shared("Record the row").closeRow(at, params, closing),
  );
  run.releaseLane({ ...verdict, ...left, fit, routine });

  const isDone = !isUndone(result.state);
  await sealLog(run, {
    state: isDone ? "succeeded" : result.state === "cancelled" ? "cancelled" : "failed",
    reason: isDone ? null : result.reason,
    summary: status.summary ?? (isDone ? result.reason : null),
    output,
    verified: isDone && (status.verified || row.done.length > 0),
    row: { batch: params.batch, state: result.state },
    routine: by ? { by, note: result.reason } : undefined,
  });
  await run.reported;
  if (isDone) return run.status;
  throw result.state === "cancelled"
    ? new CancelledFailure("The row was cancelled.")
    : taskFailure(result.reason ?? "");
}
