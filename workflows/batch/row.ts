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
import type { Status } from "../../task/status.js";
import { shared } from "../activities.js";
import { runChecks } from "../checks.js";
import { closeDesktop, lossIn } from "../desktop.js";
import { Run } from "../run.js";
import { type TaskState, taskFailure } from "../state.js";
import { goSignal, type Report, type RowState, reportSignal } from "./reports.js";

/** No sign-in takes longer. Checks that still get no answer have another cause. */
const MAX_BLIND_TURNS = 12;

function allPass({ checks }: Checked): boolean {
  return checks.length > 0 && checks.every(({ passed }) => passed);
}

/** One workflow run of a task that is a row of a table: it borrows its desktop and its budget from its batch. */
export class RowRun extends Run {
  private closed?: Closed;

  constructor(
    state: TaskState,
    private readonly row: RowState,
  ) {
    super(state);
    setHandler(goSignal, (report) => {
      if (report > row.cleared && report <= row.reports) row.cleared = report;
    });
  }

  override publish(): void {
    super.publish();
    void this.report();
  }

  override async claimDesktop() {
    if (!this.row.warm) await this.clear("desktop");
    this.row.warm = undefined;
    this.row.hasGrant = false;
    return { owner: this.row.order.batch, disposable: this.row.parallel };
  }

  override async beforeSpending(): Promise<void> {
    if (this.row.budgeted) await this.clear("money");
  }

  override async admit(checked: Checked): Promise<"finished" | undefined> {
    const { row } = this;
    const { order } = row;
    if (row.stage === "new") {
      const passing = allPass(checked);
      const admit = () => this.atDesk("Admit the row", (host, at) => host.admitRow(at, { order, passing }));
      // Or the row could be on record as begun, and not know it.
      ({ stage: row.stage, finding: row.finding } = await CancellationScope.nonCancellable(admit));
      row.blind = checked.checks.length > 0 && !checked.conclusive;
      // Checks that pass for any row would make the model believe that this one is done.
      if (passing && row.stage === "admitted") this.state.status.checks = [];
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
    const { row, state } = this;
    if (!row.granted || (row.hasGrant && (signedOut || !state.wasSignedOut))) return;
    const grant = { order: row.order, number: ++row.grants };
    await this.atDesk("Grant its write", (host, at) => host.grantRow(at, grant));
    row.hasGrant = true;
    state.wasSignedOut = signedOut;
  }

  /** The checks show when the model has signed in, and only then whether the row was there all along. */
  override async reconsider(): Promise<"finished" | undefined> {
    const { row } = this;
    if (!row.blind && !(row.granted && this.state.plan.hasSecrets)) return undefined;
    const checked = await runChecks(this, { look: false });
    await this.grant(checked);
    if (!row.blind) return undefined;
    row.blind = !checked.conclusive && this.state.status.turns < MAX_BLIND_TURNS;
    if (!allPass(checked)) return undefined;
    const wasThere = await this.atDesk("See whether the row was there", (host, at) =>
      host.wasThere(at, row.order),
    );
    return wasThere ? this.skip() : undefined;
  }

  private skip(): "finished" {
    this.row.stage = "skipped";
    this.state.lesson = undefined;
    Object.assign(this.state.status, { summary: "Its checks passed beforehand.", verified: true });
    return "finished";
  }

  /** Only a desktop on which all went well is left to the next row. */
  override async leave(state: Status["state"], reason: string | null): Promise<void> {
    const { order, stage } = this.row;
    const acted = stage === "admitted";
    let { finding } = this.row;
    let keep = false;
    let loss;
    try {
      if (this.state.desktop?.ready && acted && state !== "succeeded") {
        finding = await this.atDesk("See what the row has left", (host, at) => host.weighRow(at, order));
      } else if (this.state.desktop?.ready) {
        keep = await this.atDesk("Tidy the desktop", (host, at) => host.tidyDesktop(at, { acted }));
      }
    } catch (error) {
      loss = lossIn(error);
      if (!loss) throw error;
    }
    if (!keep) await closeDesktop(this, loss);

    const { output, usage, routine } = this.state.status;
    const ending = { status: { state, reason, output, usage, routine }, stage, finding };
    this.closed = await this.step((at) => shared("Record the row").closeRow(at, order, ending));
    await this.report();
  }

  /** Waits until the batch has heard of a need and agrees. */
  private async clear(need: Report["need"]): Promise<void> {
    const { row } = this;
    const number = row.reports + 1;
    void this.report(need);
    await condition(() => row.cleared >= number);
  }

  private async report(need?: Report["need"]): Promise<void> {
    const { state, pending, reason, usage, turns } = this.status;
    const { desktop, epoch } = this.state;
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
