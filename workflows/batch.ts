import { CancellationScope, CancelledFailure, condition, workflowInfo } from "@temporalio/workflow";
import { type BatchInput, describeTally, initialTally } from "../task/batch.js";
import { initialStatus, type Status } from "../task/status.js";
import { shared } from "./activities.js";
import { Lanes } from "./batch/lanes.js";
import { inTurn } from "./batch/lock.js";
import { BatchPeople, BatchRun, type BatchState } from "./batch/run.js";
import { continueWith, end, endingOf } from "./ending.js";
import type { People } from "./people.js";
import { answerQueries } from "./queries.js";
import { handleSignals } from "./signals.js";
import { initialState, taskFailure } from "./state.js";

/** A table, with a task for each row. Each run of this workflow is at most one chunk of rows; `continued` links them. */
export async function batch(input: BatchInput | { continued: BatchState }): Promise<Status> {
  let run: BatchRun | undefined;
  const { workflowId } = workflowInfo();
  const tally = "continued" in input ? input.continued.tally : initialTally(input);
  answerQueries(() => run, { ...initialStatus(workflowId), batch: tally });

  run = new BatchRun("continued" in input ? input.continued : await begin(workflowId, input));
  const { state } = run;
  const people = new BatchPeople(run);
  const lanes = new Lanes(run, people);
  handleSignals(state, people);

  const finish = async (how: Status["state"], reason: string | null) => {
    await CancellationScope.nonCancellable(async () => {
      await Promise.all(state.lanes.map((lane) => lanes.close(lane)));
      if (state.batchPlan.lock) await run.step((at) => shared("Keep the files").keepFiles(at, run.ref));
    });
    state.status.summary = describeTally(state.tally);
    state.pace = [];
    return end(run, people, how, reason);
  };
  try {
    const work = () => workChunk(run, people, lanes);
    await (state.batchPlan.lock ? inTurn(run, state.batchPlan.lock, work) : work());
    if (CancellationScope.current().consideredCancelled)
      throw new CancelledFailure("The batch was cancelled.");
    if (state.chunk === state.batchPlan.chunks) {
      const bad = state.tally.total - state.tally.ended.succeeded - state.tally.ended.skipped;
      if (bad > 0)
        throw taskFailure(`${bad} of ${state.tally.total} rows ${bad === 1 ? "is" : "are"} not done.`);
      return await finish("succeeded", null);
    }
  } catch (error) {
    await finish(...endingOf(error));
    throw error;
  }
  return continueWith(state);
}

async function begin(id: string, input: BatchInput): Promise<BatchState> {
  const { cursor, plan, batchPlan } = await CancellationScope.nonCancellable(() =>
    shared("Begin the log").beginBatch(id, input.table),
  );
  return {
    ...initialState({ ...initialStatus(id), sessions: 0 }, cursor, plan),
    allowance: { turns: 0, usd: batchPlan.usd ?? 0 },
    batchPlan,
    tally: initialTally(input),
    chunk: 0,
    revisits: [],
    lanes: Array.from({ length: batchPlan.parallel }, () => ({ rows: 0 })),
    granted: false,
    streak: 0,
    pace: [],
  };
}

async function workChunk(run: BatchRun, people: People, lanes: Lanes): Promise<void> {
  const { state } = run;
  const { approval } = state.batchPlan;
  state.copy ??= await shared("Choose the working copy").chooseCopy(run.ref);
  if (!state.queue) {
    const { ended, open } = await shared(`Survey chunk ${state.chunk + 1}`).survey(run.ref, state.chunk);
    for (const end of ended) state.tally.ended[end]++;
    state.queue = open;
  }
  run.publish();

  if (state.queue.length > 0) {
    if (approval && !state.granted) {
      const { verdict, text = "" } = await people.ask("approval", approval);
      if (verdict === "deny") throw taskFailure(`A person denied the table. ${text}`.trim());
      state.granted = true;
    }
    await oversee(run, people, lanes, state.queue);
    if (state.queue.length > 0) return;
    await shared("Pack the results").pack(run.ref, state.chunk);
  }
  state.queue = undefined;
  state.revisits = [];
  state.chunk++;
}

/** While the lanes work, this alone writes the log and asks for money. */
async function oversee(run: BatchRun, people: People, lanes: Lanes, rows: number[]): Promise<void> {
  const { state } = run;
  const scope = new CancellationScope();
  let over = false;
  const working = scope.run(() => lanes.work(rows)).finally(() => (over = true));
  working.catch(() => {});
  try {
    while (!over) {
      await condition(() => over || lanes.needMoney || state.backlog.length > 0);
      if (lanes.needMoney) await raiseBudget(run, people);
      else if (state.backlog.length > 0) await run.step((at) => shared("Record signals").record(at));
    }
  } catch (error) {
    scope.cancel();
    await working.catch(() => {});
    throw error;
  }
  await working;
}

async function raiseBudget(run: BatchRun, people: People): Promise<void> {
  const { allowance, batchPlan } = run.state;
  const spent = `The table has spent $${run.status.usage.usd.toFixed(2)} of its $${Number(allowance.usd.toFixed(6))}`;
  await people.askToGoOn(
    "limit",
    `${spent}, with ${run.rowsLeft} rows to go. Approve to allow $${batchPlan.usd} more.`,
  );
  allowance.usd = run.status.usage.usd + (batchPlan.usd ?? 0);
}
