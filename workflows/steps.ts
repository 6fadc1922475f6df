import { uuid4 } from "@temporalio/workflow";
import type { Appended, LogPosition } from "../activities/context.js";
import type { HostActivities } from "../activities/index.js";
import type { StepsResult } from "../activities/row/with-steps.js";
import type { StepsParams } from "../activities/steps.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";

export type StepsActivity<T> = (
  host: HostActivities,
  at: LogPosition & { sandbox: string },
  params: StepsParams,
) => Promise<Appended<StepsResult<T>>>;

export interface StepsWork<T> {
  summary: string;
  activity: StepsActivity<T>;
  /** Runs a wait for people. It returns undefined if the wait was cancelled, and the steps then give no more input. */
  waiter: <Value>(wait: () => Promise<Value>) => Promise<{ value: Value } | undefined>;
  /** Whether the steps must give no more input for some other reason. */
  mustStop?: () => boolean;
}

/** Runs steps to their end, with a new activity after each pause and each decision of a person. */
export async function runSteps<T>(
  run: Run,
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
    const params = { name, epoch: state.epoch, logged, requests, halted };
    const result = await run.whileActing(() =>
      run.appendOnHost(summary, (host, at) => activity(host, at, params)),
    );
    if (result.kind === "done") return result;

    logged = result.logged;
    if (result.kind === "resume") continue;
    const decision = await waiter(() => people.ask(result.question));
    if (decision) requests.push(decision.value.request);
    else halted = true;
  }
}
