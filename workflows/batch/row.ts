import {
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  log,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Closed } from "../../activities/batch/close-row.js";
import type { Checked } from "../../activities/checks.js";
import type { Loss } from "../../activities/turn/loss.js";
import type { Status } from "../../task/status.js";
import { shared } from "../activities.js";
import { runChecks } from "../checks.js";
import { asLoss, closeDesktop } from "../desktop.js";
import type { Run } from "../run.js";
import { FINISHED, type SessionEnd, type TaskState, taskFailure } from "../state.js";
import { goSignal, type Report, type RowInput, type RowState, reportSignal } from "./reports.js";

/** No sign-in takes longer. Checks that still get no answer have another cause. */
const MAX_BLIND_TURNS = 12;

function allPass({ checks }: Checked): boolean {
  return checks.length > 0 && checks.every(({ passed }) => passed);
}

/** The state of a task that is a row, at its start. */
export function asRow(state: TaskState, input: RowInput): TaskState {
  return {
    ...state,
    epoch: input.warm?.epoch ?? 0,
    row: { ...input, stage: "new", finding: "unclear", grants: 0, reports: 0, cleared: 0 },
  };
}

/** What a task does as a row of a table: it borrows its desktop and its budget from its batch, and reports to it. */
export class Row {
  private closed?: Closed;

  constructor(
    private readonly run: Run,
    private readonly row: RowState,
  ) {
    setHandler(goSignal, (report) => {
      if (report > row.cleared && report <= row.reports) row.cleared = report;
    });
  }

  /** Has the batch claim the desktop that is about to open, so that it outlives this row. */
  async claimDesktop() {
    if (!this.row.warm) await this.clear("desktop");
    this.row.warm = undefined;
    this.row.hasGrant = false;
    return { owner: this.row.order.batch, disposable: this.row.parallel };
  }

  async waitForMoney(): Promise<void> {
    if (this.row.budgeted) await this.clear("money");
  }

  /** At the start of each session. A row whose checks pass beforehand is finished at once. */
  async admit(checked: Checked): Promise<SessionEnd | undefined> {
    const { row } = this;
    const { order } = row;
    if (row.stage === "new") {
      const passing = allPass(checked);
      const admit = () =>
        this.run.atDesk("Admit the row", (host, at) => host.admitRow(at, { order, passing }));
      // Or the row could be on record as begun, and not know it.
      ({ stage: row.stage, finding: row.finding } = await CancellationScope.nonCancellable(admit));
      row.blind = checked.checks.length > 0 && !checked.conclusive;
      // Checks that pass for any row would make the model believe that this one is done.
      if (passing && row.stage === "admitted") this.run.state.status.checks = [];
    }
    if (row.stage === "skipped") return this.skip();
    if (row.stage === "new") {
      const shown = row.finding === "absent" ? "show that nothing" : "do not show what";
      throw taskFailure(`An earlier task began this row, and its checks ${shown} came of that.`);
    }
    await this.grant(checked);
    return undefined;
  }

  /** An approved row has one write. It gets that again where a lost desktop or an expired login has wasted it. */
  private async grant({ signedOut }: Checked): Promise<void> {
    const { row } = this;
    const { state } = this.run;
    if (!row.granted || (row.hasGrant && (signedOut || !state.wasSignedOut))) return;
    const grant = { order: row.order, number: ++row.grants };
    await this.run.atDesk("Grant its write", (host, at) => host.grantRow(at, grant));
    row.hasGrant = true;
    state.wasSignedOut = signedOut;
  }

  /** The checks show when the model has signed in, and only then whether the row was there all along. */
  async reconsider(): Promise<SessionEnd | undefined> {
    const { row } = this;
    if (!row.blind && !(row.granted && this.run.state.plan.hasSecrets)) return undefined;
    const checked = await runChecks(this.run, { look: false });
    await this.grant(checked);
    if (!row.blind) return undefined;
    row.blind = !checked.conclusive && this.run.state.status.turns < MAX_BLIND_TURNS;
    if (!allPass(checked)) return undefined;
    const wasThere = await this.run.atDesk("See whether the row was there", (host, at) =>
      host.wasThere(at, row.order),
    );
    return wasThere ? this.skip() : undefined;
  }

  private skip(): SessionEnd {
    this.row.stage = "skipped";
    this.run.state.routine = undefined;
    Object.assign(this.run.state.status, { summary: "Its checks passed beforehand.", verified: true });
    return FINISHED;
  }

  /** Only a desktop on which all went well is left to the next row. */
  async leave(state: Status["state"], reason: string | null): Promise<void> {
    const { order, stage } = this.row;
    const acted = stage === "admitted";
    let { finding } = this.row;
    let keep = false;
    let loss: Loss | undefined;
    try {
      if (this.run.state.desktop?.ready && acted && state !== "succeeded") {
        finding = await this.run.atDesk("See what the row has left", (host, at) => host.weighRow(at, null));
      } else if (this.run.state.desktop?.ready) {
        keep = await this.run.atDesk("Tidy the desktop", (host, at) => host.tidyDesktop(at, { acted }));
      }
    } catch (error) {
      loss = asLoss(error);
    }
    if (!keep) await closeDesktop(this.run, loss);

    const { output, usage, routine } = this.run.state.status;
    const ending = { status: { state, reason, output, usage, routine }, stage, finding };
    this.closed = await this.run.step((at) => shared("Record the row").closeRow(at, order, ending));
    await this.report();
  }

  /** Waits until the batch has heard of a need and agrees. */
  private async clear(need: Report["need"]): Promise<void> {
    const { row } = this;
    const number = row.reports + 1;
    void this.report(need);
    await condition(() => row.cleared >= number);
  }

  /** Tells the batch how the row stands. */
  async report(need?: Report["need"]): Promise<void> {
    const { state, pending, reason, usage, turns } = this.run.status;
    const { desktop, epoch } = this.run.state;
    const report: Report = {
      task: workflowInfo().workflowId,
      number: ++this.row.reports,
      status: { state, pending, reason, usage, turns },
      warm: desktop ? { desktop, epoch } : this.row.warm,
      need,
      closed: this.closed,
    };
    await CancellationScope.nonCancellable(() =>
      getExternalWorkflowHandle(this.row.order.batch).signal(reportSignal, report),
    ).catch((error: unknown) => log.warn("The row's batch has ended.", { error }));
  }
}
