import { CancellationScope, CancelledFailure, workflowInfo } from "@temporalio/workflow";
import type { Loss } from "../activities/turn/loss.js";
import { initialStatus, type Status } from "../task/status.js";
import { type TaskInput } from "../task/workflow.js";
import { shared } from "./activities.js";
import { deliverCancellation } from "./cancellation.js";
import { continueWith, end, endingOf } from "./ending.js";
import { People } from "./people.js";
import { answerQueries } from "./queries.js";
import { closeLostDesktop, Session } from "./session.js";
import { Orders } from "./signals.js";
import { initialState, type TaskState, taskFailure } from "./state.js";
import { TaskRun } from "./task-run.js";

type Input = TaskInput | { continued: TaskState };

/** A task, from its goal to its files. Each run of this workflow is one session; `continued` links them. */
export async function task(input: Input): Promise<Status> {
  let queried: TaskRun | undefined;
  const firstStatus = initialStatus(workflowInfo().workflowId);
  answerQueries(() => queried, firstStatus);
  const orders = new Orders();
  checkInput(input);

  const state = "continued" in input ? input.continued : await firstState(input, firstStatus);
  const run = new TaskRun(state);
  queried = run;
  run.runBegan();
  const people = new People(run);
  orders.open(run, people);
  CancellationScope.current().cancelRequested.catch(() => {
    run.haltInput();
    deliverCancellation();
  });

  try {
    if ("fault" in input && input.fault) throw taskFailure(input.fault);
    const outcome = await new Session(run, people).work();
    if (outcome.kind === "finished") return await end(run, people, "succeeded", null);
    await handOver(run, outcome.kind === "lost" ? outcome : undefined);
  } catch (error) {
    await end(run, people, ...endingOf(error));
    throw error;
  }
  return continueWith(run);
}

/** `temporal workflow start` passes on whatever it is given, or nothing. */
function checkInput(input: unknown): void {
  if (["task", "continued"].some((key) => key in Object(input))) return;
  throw taskFailure('The input of the workflow "task" is written as {"task": {"goal": "…"}}.');
}

/** Begins the log. Even a task that is cancelled at once gets a log, which keeps its id taken. */
async function firstState(input: TaskInput, status: Status): Promise<TaskState> {
  const { cursor, plan } = await CancellationScope.nonCancellable(() =>
    shared("Begin the log").begin(status.id, input),
  );
  return initialState(status, cursor, plan);
}

/** Prepares the state for the next session. */
async function handOver(run: TaskRun, loss: Loss | undefined): Promise<void> {
  if (loss) await closeLostDesktop(run, loss);
  // A cancellation that no activity has thrown yet would not reach the next run.
  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure("The task was cancelled.");
  run.handedOver();
}
