import { WorkflowExecutionAlreadyStartedError } from "@temporalio/common";
import {
  CancellationScope,
  ChildWorkflowFailure,
  type ChildWorkflowHandle,
  condition,
  isCancellation,
  rootCause,
  setHandler,
  startChild,
  type Workflow,
} from "@temporalio/workflow";
import type { Claim } from "../../activities/batch/batch.js";
import { initialStatus } from "../../task/status.js";
import { startOptions } from "../../task/workflow.js";
import { shared } from "../activities.js";
import { goSignal, type Report, type RowInput, reportSignal } from "./reports.js";
import { type BatchRun, type Started, signalRow } from "./run.js";

/** Starts the workflows of a batch's rows, handles their reports, and counts them when they end. */
export class Children {
  /** How many wait for a higher budget: lanes that are about to start a row, and rows that are about to take a turn. */
  private waitingForBudget = 0;

  constructor(private readonly run: BatchRun) {
    setHandler(reportSignal, (report) => (report ? this.onReport(report) : undefined));
  }

  get needMoney(): boolean {
    return this.waitingForBudget > 0 && this.run.isOverBudget;
  }

  async untilFunded(): Promise<void> {
    this.waitingForBudget++;
    await condition(() => !this.run.isOverBudget).finally(() => this.waitingForBudget--);
  }

  /** Starts a row's workflow, which then waits for a lane. Undefined where another batch has settled the row. */
  async start(index: number): Promise<Started | undefined> {
    const { run } = this;
    for (;;) {
      const claim = await shared("Claim a row").claim(run.ref, index);
      if (typeof claim === "string") {
        run.rowCounted(claim);
        return;
      }
      const child = await this.startWorkflow(index, claim);
      if (!child) continue;
      const row: Started = { ...claim, index, leases: 0, isOver: false };
      run.started.add(row);
      if (run.state.pausedAt !== undefined) signalRow(row, "pause", {});
      void CancellationScope.nonCancellable(() => this.follow(row, child));
      return row;
    }
  }

  /** Returns undefined if another batch has already started the row. */
  private async startWorkflow(index: number, { task, row, key, attempt }: Claim) {
    const { granted, budget, lanes, tally } = this.run.state;
    const params = { ...this.run.ref, index, attempt };
    const input: RowInput = {
      params,
      granted,
      budgeted: budget !== undefined,
      parallel: lanes.length > 1,
      routine: tally.routine,
    };
    return startChild("row", {
      ...startOptions(initialStatus(task), `Row ${row}: ${key}`),
      args: [input],
      // A cancelled row still finds out what it has saved, and records that.
      parentClosePolicy: "REQUEST_CANCEL",
    }).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }

  private async follow(row: Started, child: ChildWorkflowHandle<Workflow>): Promise<void> {
    const { run } = this;
    const why = await child.result().then(
      () => "Its task ended.",
      (error: unknown) =>
        `Its task was ended: ${error instanceof ChildWorkflowFailure ? rootCause(error) : String(error)}.`,
    );
    row.isOver = true;
    const params = { ...run.ref, index: row.index, attempt: row.attempt };
    const reported = row.report?.status.row?.state;
    run.rowEnded(row, reported ?? (await shared("Write a row off").writeOff(params, why)));
  }

  private async onReport(report: Report): Promise<void> {
    const { run } = this;
    const row = [...run.started].find(({ task }) => task === report.task);
    if (!row) return;
    if (report.number > (row.report?.number ?? 0)) run.rowReported(row, report);
    if (!report.need) return;
    try {
      if (report.need === "money") await this.untilFunded();
      if (report.need === "routine") {
        while (run.repairingRow?.lane && run.repairingRow !== row)
          await condition(() => !run.repairingRow?.lane);
        run.repairingRow = row;
      }
      signalRow(row, goSignal.name, { report: report.number, routine: run.state.tally.routine });
    } catch (error) {
      // A handler that throws would end the workflow at once, without its files or an end to its log.
      if (!isCancellation(error)) throw error;
    }
  }
}
