import {
  CancellationScope,
  CancelledFailure,
  condition,
  getExternalWorkflowHandle,
  log,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Sent } from "../../activities/row/agent.js";
import type { RowTraits } from "../../activities/row/begin.js";
import type { Entered } from "../../activities/row/enter.js";
import { next } from "../../rows/machine.js";
import type { AgentJob, RowEvent, RowMemory, RowState } from "../../rows/state.js";
import type { TrialResults } from "../../rows/trial.js";
import type { Order } from "../../task/signals.js";
import { brief } from "../../task/text.js";
import {
  goSignal,
  type Lease,
  leaseSignal,
  type Release,
  type Report,
  type RowInput,
  reportSignal,
} from "../batch/reports.js";
import { endingOf } from "../ending.js";
import type { TaskState } from "../state.js";
import { TaskRun } from "../task-run.js";

/** The state of a row's workflow: a task's state, the row's state machine, and its dealings with its batch. */
export interface RowTaskState extends TaskState, RowInput, RowTraits {
  row: RowState;
  /** What earlier batches have recorded about this row. */
  memory: RowMemory;
  /**
   * `trial` is the machine that is trying the model's routine, and gives all commands while it exists. `lesson` holds
   * the results of the trials so far.
   */
  trial?: RowState | undefined;
  lesson?: TrialResults | undefined;
  /** See `GrantParams`. */
  approved: string[];
  /** See `Sent`. */
  hasSentKey?: boolean;
  /** See `Report`. */
  note?: string;
  /** The row's latest lease on a lane, and how it released that lane. */
  lease?: Lease | undefined;
  release?: Release | undefined;
  /** The desktop that the row has left to its lane. */
  left?: Report["open"];
  /** `reports` counts the reports sent, and `cleared` is the number of the last one that the batch has answered. */
  reports: number;
  cleared: number;
  /** The job for which the task's `open` was last opened on this desktop. */
  openedFor?: AgentJob | undefined;
  /** See `SaveAnswer`. */
  shapes: string[];
  /** Why Calc must not work on a workbook that all rows share. */
  refusal?: string;
}

/** One workflow run of a row. It borrows its desktop and its budget from its batch, and reports to it. */
export class RowRun extends TaskRun<RowTaskState> {
  /** Settles once the latest report has arrived. */
  reported: Promise<void> = Promise.resolve();
  /** The batch's routine, as of the batch's latest signal. */
  latestRoutine: string | undefined;
  /** The scope of the work that `interruptibly` is running, which a halt cancels. */
  private waiting: CancellationScope | undefined;

  constructor(state: RowTaskState) {
    super(state);
    this.latestRoutine = state.routine;
    setHandler(goSignal, (go) => {
      if (!go || !(go.report > state.cleared && go.report <= state.reports)) return;
      state.cleared = go.report;
      this.latestRoutine = go.routine;
    });
    setHandler(leaseSignal, (lease) => {
      if (lease?.number !== (state.release?.lease ?? 0) + 1 || this.hasLane) return;
      Object.assign(state, {
        lease,
        desktop: lease.open?.desktop,
        left: undefined,
        hadAccess: lease.hadAccess,
      });
      this.latestRoutine = lease.routine;
      state.epoch = Math.max(state.epoch, lease.open?.epoch ?? 0);
    });
  }

  get hasLane(): boolean {
    const { lease, release } = this.data;
    return lease !== undefined && lease.number !== release?.lease;
  }

  override whyTooLateFor(order: Order): string | undefined {
    const hasModel = ["run_agent", "try_routine"].includes(this.data.row.command.do);
    if (order.name === "tell" && !hasModel) return "No model is at work on this row, so none would read it.";
    return super.whyTooLateFor(order);
  }

  /** The one place where the machine's state changes. */
  dispatch(event: RowEvent): void {
    const state = this.data;
    if (state.trial) state.trial = next(state.trial, event);
    if (!state.trial || event.kind === "halted") state.row = next(state.row, event);
  }

  /** The machine whose command is being carried out. */
  get machine(): RowState {
    return this.data.trial ?? this.data.row;
  }

  routineAdopted(routine: string | undefined): void {
    this.data.routine = routine;
  }

  /** The task's `open` has been opened for this job. Undefined means that the screen may now show anything. */
  openedFor(job: AgentJob | undefined): void {
    this.data.openedFor = job;
  }

  /** What people sent during the takeovers so far has been accounted for. */
  takeoversReviewed(): void {
    this.data.takeovers = undefined;
  }

  modelSent({ hasSentKey, save }: Sent): void {
    this.data.hasSentKey ||= hasSentKey;
    if (save && this.data.lesson) this.data.lesson.isOvertaken = true;
  }

  stepsRan({ shapes = [], branches = [], approval }: Entered): void {
    const { data } = this;
    data.shapes = [...new Set([...data.shapes, ...shapes])];
    if (approval) data.approved.push(approval);
    if (!this.machine.plan.dryRun) data.lesson?.branches.push(...branches);
    this.screenSeen();
  }

  /** From now on `machine` is the trial's. */
  trialBegan(trial: RowState, results: TrialResults): void {
    this.data.trial = trial;
    this.data.lesson = results;
  }

  trialEnded(): void {
    this.data.trial = undefined;
  }

  trialJudged(results: TrialResults): void {
    this.data.lesson = results;
  }

  workbookRefused(why: string): void {
    this.data.refusal = why;
  }

  /** The row's files have been stored and removed from the desktop, so closing it must not store them again. */
  desktopEmptied(): void {
    if (this.data.desktop) this.data.desktop.ready = false;
  }

  /** Tells the batch why rows cannot be replayed, or that they now can. */
  note(text: string): void {
    this.data.note = brief(text, 1000);
    this.report();
  }

  /** Stops the row's work, after which it only finds out what it has saved. An error that is a bug is rethrown. */
  haltFor(error: unknown): void {
    const [state, reason] = endingOf(error);
    this.dispatch({
      kind: "halted",
      state: state === "cancelled" ? state : "failed",
      reason: reason ?? "It was cancelled.",
    });
    this.requestAbandoned();
    this.waiting?.cancel();
  }

  /**
   * Runs work that a halt may cancel, such as a wait or the model's turns. A row's other work always runs to its end.
   */
  async interruptibly<T>(work: () => Promise<T>): Promise<T> {
    if (this.data.row.halt) throw new CancelledFailure("The row is halted.");
    this.waiting = new CancellationScope();
    return this.waiting.run(work).finally(() => (this.waiting = undefined));
  }

  /** Returns undefined if the wait was cancelled or failed, which halts the row. */
  readonly unlessHalted = async <T>(wait: () => Promise<T>): Promise<{ value: T } | undefined> => {
    try {
      return { value: await this.interruptibly(wait) };
    } catch (error) {
      this.haltFor(error);
      return undefined;
    }
  };

  /** Reports a need to the batch, and waits for its answer. */
  async askBatch(need: Report["need"]): Promise<void> {
    const number = this.data.reports + 1;
    this.report(need);
    await condition(() => this.data.cleared >= number);
  }

  /** Gives the lane back, with the desktop if the row still has one. */
  releaseLane(release: Omit<Release, "lease" | "isWitness">): void {
    const state = this.data;
    if (!state.lease || !this.hasLane) return;
    const { desktop, epoch, row } = state;
    const isWitness = row.done.includes(row.plan.parts[0]?.name ?? "") && !state.offline;
    Object.assign(state, { left: desktop && { desktop, epoch }, desktop: undefined, openedFor: undefined });
    state.release = { ...release, lease: state.lease.number, isWitness };
    this.report();
  }

  protected override publish(): void {
    super.publish();
    this.report();
  }

  private report(need?: Report["need"]): void {
    const { state, pending, decided, reason, usage, turns, row, routine } = this.status;
    const { desktop, epoch, left, release, params } = this.data;
    const report: Report = {
      task: workflowInfo().workflowId,
      number: ++this.data.reports,
      status: { state, pending, decided, reason, usage, turns, row, routine },
      lease: this.data.lease?.number,
      open: desktop ? { desktop, epoch } : left,
      need,
      note: this.data.note,
      release,
    };
    this.reported = CancellationScope.nonCancellable(() =>
      getExternalWorkflowHandle(params.batch).signal(reportSignal, report),
    ).catch((error: unknown) => log.warn("The row's batch has ended.", { error }));
  }
}
