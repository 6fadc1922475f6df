import { uuid4 } from "@temporalio/workflow";
import type { HostActivities } from "../activities/index.js";
import type { StepsResult } from "../activities/row/with-steps.js";
import type { Step, Stepped } from "../activities/step.js";
import type { StepsOrder } from "../activities/steps.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";
import type { RunState } from "./state.js";

export type StepsActivity<T> = (
  host: HostActivities,
  at: Step & { sandbox: string },
  order: StepsOrder,
) => Promise<Stepped<StepsResult<T>>>;

export interface StepsWork<T> {
  summary: string;
  activity: StepsActivity<T>;
  /** Runs a wait for people. It gives undefined where that was cut off, after which the steps give no further input. */
  waiter: <Value>(wait: () => Promise<Value>) => Promise<{ value: Value } | undefined>;
  /** Whether they must give no further input for another reason. */
  mustStop?: () => boolean;
}

/** Sees steps through: one activity, and another after each pause and each thing that a person must decide. */
export async function runSteps<T>(
  run: Run<RunState>,
  people: People,
  { summary, activity, waiter, mustStop = () => false }: StepsWork<T>,
): Promise<Extract<StepsResult<T>, { kind: "done" }>> {
  const { state } = run;
  const name = uuid4();
  const requests: string[] = [];
  let [logged, halted] = [0, false];
  for (;;) {
    if (state.pausedAt !== undefined) halted ||= !(await waiter(() => people.whilePaused()));
    halted ||= mustStop();
    const order = { name, epoch: state.epoch, logged, requests, halted };
    run.acting = true;
    const result = await run
      .atDesk(summary, (host, at) => activity(host, at, order))
      .finally(() => (run.acting = false));
    if (result.kind === "done") return result;

    logged = result.logged;
    if (result.kind === "resume") continue;
    const decision = await waiter(() => people.ask(result.question));
    if (decision) requests.push(decision.value.request);
    else halted = true;
  }
}
