import { CancellationScope, CancelledFailure, condition, workflowInfo } from "@temporalio/workflow";
import type { Survey } from "../activities/batch/survey.js";
import { type BatchInput, initialTally, isUndone } from "../task/batch.js";
import { initialStatus, RowEnd, type Status } from "../task/status.js";
import { overRows, shared } from "./activities.js";
import { Children } from "./batch/children.js";
import { Lanes } from "./batch/lanes.js";
import { withLock } from "./batch/lock.js";
import { BatchPeople } from "./batch/people.js";
import { BatchRun, type BatchState } from "./batch/run.js";
import { requireWitness } from "./batch/witness.js";
import { continueWith, end, endingOf } from "./ending.js";
import type { People } from "./people.js";
import { answerQueries } from "./queries.js";
import { Orders } from "./signals.js";
import { initialRunState, taskFailure } from "./state.js";

interface Batch {
  run: BatchRun;
  people: People;
  children: Children;
  lanes: Lanes;
}

/** A table, with a workflow for each row. Each run of this one is at most one chunk of rows; `continued` links them. */
export async function batch(input: BatchInput | { continued: BatchState }): Promise<Status> {
  let run: BatchRun | undefined;
  const { workflowId } = workflowInfo();
  const tally = "continued" in input ? input.continued.tally : initialTally(input);
  answerQueries(() => run, { ...initialStatus(workflowId), batch: tally });
  const orders = new Orders();

  run = new BatchRun("continued" in input ? input.continued : await begin(workflowId, input));
  const { state } = run;
  const people = new BatchPeople(run);
  const children = new Children(run);
  const parts = { run, people, children, lanes: new Lanes(run, people, children) };
  orders.open(run, people);

  try {
    const work = () => workChunk(parts);
    await (state.batchPlan.lock ? withLock(run, state.batchPlan.lock, work) : work());
    if (CancellationScope.current().consideredCancelled)
      throw new CancelledFailure("The batch was cancelled.");
    if (state.survey?.chunks.length === 0) {
      await requireWitness(run, people);
      const bad = RowEnd.options
        .filter(isUndone)
        .reduce((sum, end) => sum + (state.tally.ended[end] ?? 0), 0);
      if (bad > 0)
        throw taskFailure(`${bad} of ${state.tally.total} rows ${bad === 1 ? "is" : "are"} not done.`);
      return await finish(parts, "succeeded", null);
    }
  } catch (error) {
    await finish(parts, ...endingOf(error));
    throw error;
  }
  return continueWith(run);
}

async function begin(id: string, input: BatchInput): Promise<BatchState> {
  const { cursor, plan, batchPlan } = await CancellationScope.nonCancellable(() =>
    shared("Begin the log").beginBatch(id, input.table),
  );
  return {
    ...initialRunState({ ...initialStatus(id), sessions: 0 }, cursor, plan),
    batchPlan,
    budget: batchPlan.usd,
    tally: initialTally(input),
    lanes: Array.from({ length: batchPlan.parallel }, () => ({ rows: 0 })),
    granted: false,
    rowsAlone: 0,
    streak: 0,
    pace: [],
  };
}

async function workChunk(parts: Batch): Promise<void> {
  const { run } = parts;
  const survey = run.state.survey ?? (await surveyTable(parts));
  const [chunk] = survey.chunks;
  if (chunk === undefined) return;
  const queue = await shared(`Read chunk ${chunk + 1}`).openRows(run.ref, chunk);
  await superviseLanes(parts, queue);
  if (queue.length > 0) return;
  await shared("Pack the results").pack(run.ref, chunk);
  run.chunkFinished();
}

/** Finds out which rows are to be run, and has a person approve them where the task has request rules. */
async function surveyTable({ run, people }: Batch): Promise<Survey> {
  const { state } = run;
  const { approval, ...found } = await CancellationScope.nonCancellable(() =>
    shared("Survey the table", overRows(state.tally.total)).survey(run.ref),
  );
  const survey = run.surveyed(found);
  if (approval) {
    const { verdict, text = "" } = await people.ask({ kind: "approval", text: approval, denialEnds: true });
    if (verdict === "deny") throw taskFailure(`A person denied the table. ${text}`.trim());
    run.tableApproved();
  }
  return survey;
}

/** Runs the lanes. Meanwhile only this function writes the log and asks for a higher budget. */
async function superviseLanes({ run, people, children, lanes }: Batch, rows: number[]): Promise<void> {
  const { state } = run;
  const scope = new CancellationScope();
  let over = false;
  const working = scope.run(() => lanes.work(rows)).finally(() => (over = true));
  working.catch(() => {});
  try {
    while (!over) {
      await condition(() => over || children.needMoney || state.backlog.length > 0);
      if (children.needMoney) await raiseBudget(run, people);
      else if (state.backlog.length > 0) await run.append((at) => shared("Record signals").record(at));
    }
  } catch (error) {
    scope.cancel();
    await working.catch(() => {});
    throw error;
  }
  await working;
}

async function raiseBudget(run: BatchRun, people: People): Promise<void> {
  const { budget = 0, batchPlan } = run.state;
  const spent = `The table has spent $${run.status.usage.usd.toFixed(2)} of its $${Number(budget.toFixed(6))}`;
  await people.askToGoOn(
    "limit",
    `${spent}, with ${run.rowsLeft} rows to go. Approve to allow $${batchPlan.usd} more.`,
  );
  run.budgetRaised();
}

async function finish(
  { run, people, lanes }: Batch,
  how: Status["state"],
  reason: string | null,
): Promise<Status> {
  const { state } = run;
  run.outcomeDecided();
  await CancellationScope.nonCancellable(async () => {
    await Promise.all(state.lanes.map((lane) => lanes.close(lane)));
    if (run.rowsLeft > 0)
      run.rowsRecounted({
        ...initialTally(state.tally).ended,
        ...(await shared("Count the rows").sweep(run.ref)),
      });
    if (state.batchPlan.lock) await run.append((at) => shared("Keep the files").keepFiles(at, run.ref));
  });
  run.workFinished();
  return end(run, people, how, reason);
}
