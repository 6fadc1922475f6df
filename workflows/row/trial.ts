import type { RowCommand, RowEvent } from "../../rows/state.js";
import { beginTrial, describeTrial, needsProbe, recordTrial, type TrialResults } from "../../rows/trial.js";
import type { StepsWork } from "../steps.js";
import type { RowRun } from "./run.js";

/** What a trial needs of the row's commands. */
export interface TrialTools {
  carryOut(command: Exclude<RowCommand, { do: "end" }>): Promise<RowEvent>;
  steps<T>(work: Omit<StepsWork<T>, "waiter">, ifCutOff: (why: string) => T): Promise<T>;
  /** Runs work on the desktop. Returns undefined if the desktop was lost or the row was halted. */
  onDesktop<T>(work: () => Promise<T>): Promise<T | undefined>;
}

/** Answers the model's `try_routine`: reviews the routine, runs it in a second machine, and reports the outcome. */
export async function tryRoutine(run: RowRun, tools: TrialTools): Promise<RowEvent> {
  const { state } = run;
  const { params, openedFor, desktop } = state;
  const answer = (result: { failed: boolean; text: string }, hasRun: boolean) =>
    // If the desktop was replaced, the model starts a new session, and that has no call to answer.
    state.desktop?.name === desktop?.name
      ? tools.onDesktop(() =>
          run.appendOnHost("Answer the model", (host, at) =>
            host.answerTrial(at, { ...result, hasRun, epoch: state.epoch }),
          ),
        )
      : undefined;

  const teaching = { params, kept: state.routine, tried: state.lesson?.plan.routine, done: state.row.done };
  const received = await tools.onDesktop(() =>
    run.appendOnHost("Review the routine", (host, at) => host.receiveRoutine(at, teaching)),
  );
  if (received?.kind !== "accepted") {
    if (received) await answer({ failed: true, text: received.why }, false);
    return { kind: "tried" };
  }
  const { ran = [], branches = [], proven = [], probed = [], isOvertaken = false } = state.lesson ?? {};
  const { plan, isRepair, gap } = received;
  const lesson: TrialResults = {
    plan,
    isRepair,
    gap,
    ran,
    branches,
    isOvertaken,
    proven: [...proven, ...received.proven],
    probed: [...probed, ...received.probed],
  };

  run.trialBegan(beginTrial(state.row, lesson, received.saves), lesson);
  while (run.machine.command.do !== "end") run.dispatch(await tools.carryOut(run.machine.command));
  const trial = run.machine;
  const { ending } = run.machine.command;
  run.trialEnded();

  const isProbed = needsProbe(lesson) && trial.done.includes(plan.parts[0]?.name ?? "");
  const { flaw }: { flaw?: string } = isProbed
    ? await tools.steps(
        {
          summary: "Try the look-up on made-up rows",
          activity: (host, at, steps) => host.probeLookUp(at, { ...steps, params, routine: plan.routine }),
        },
        (why) => ({ flaw: `The look-up could not be tested. ${why}` }),
      )
    : {};
  const results = recordTrial(lesson, trial, (isProbed || !needsProbe(lesson)) && flaw === undefined);
  run.trialJudged(results);
  await answer(describeTrial(results, trial, ending, flaw), true);
  if (state.desktop?.name === desktop?.name) run.openedFor(openedFor);
  return { kind: "tried", trial: { ...trial, isRepair, isFlawed: flaw !== undefined } };
}
