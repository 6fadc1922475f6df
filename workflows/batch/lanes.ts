import { CancellationScope, condition, isCancellation, sleep, workflowInfo } from "@temporalio/workflow";
import { hostIsLost, onHost } from "../activities.js";
import type { People } from "../people.js";
import { taskFailure } from "../state.js";
import type { Children } from "./children.js";
import { type Lease, leaseSignal, type Release } from "./reports.js";
import { type BatchRun, type Lane, type Started, signalRow } from "./run.js";

/** After this many consecutive rows have gone wrong, the cause is probably not in the rows, so the batch pauses. */
const MAX_STREAK = 3;

/** A guard's journals grow with each row, so a desktop is replaced now and then. It may cost a login. */
const MAX_ROWS_PER_DESKTOP = 1000;

/** A lane that is idle for this long closes its desktop, since the work it waits for may need that room or profile. */
const IDLE_TIMEOUT = "20 seconds";

/**
 * Each turn of a row adds to the batch's history, and Temporal ends a run at five times these sizes. Its own
 * suggestion comes sooner, but a new run must wait for every row under way, even one that waits for a person.
 */
function historyIsLong(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > 10_000 || historySize > 10_000_000;
}

/** Works through the open rows of one chunk, giving each a lane in its turn. */
export class Lanes {
  /** Rows whose save does not show in the app yet. They are looked up again after the other rows. */
  private readonly deferred: Started[] = [];
  private working = 0;

  constructor(
    private readonly run: BatchRun,
    private readonly people: People,
    private readonly children: Children,
  ) {}

  /** Returns only once no row is under way, whatever went wrong. What stays in `queue` is for the next run. */
  async work(queue: number[]): Promise<void> {
    const { run } = this;
    const scope = new CancellationScope();
    const driving = () =>
      run.state.lanes.map((lane) =>
        this.drive(lane, queue).catch((error: unknown) => {
          scope.cancel();
          throw error;
        }),
      );
    this.working = run.state.lanes.length;
    const outcomes = await scope.run(() => Promise.allSettled(driving()));
    await CancellationScope.nonCancellable(() => condition(() => run.started.size === 0));
    const errors = outcomes.flatMap((outcome): unknown[] =>
      outcome.status === "rejected" ? [outcome.reason] : [],
    );
    if (errors.length > 0) throw errors.find((error) => !isCancellation(error)) ?? errors[0];
  }

  async close(lane: Lane): Promise<void> {
    const desktop = lane.open?.desktop;
    if (!desktop) return;
    this.run.laneClosed(lane);
    await onHost(desktop, "Close the desktop")
      .closeSandbox(desktop.name)
      .catch((error: unknown) => {
        // A host closes an unclaimed sandbox by itself, once it is back.
        if (!hostIsLost(error)) throw error;
      });
  }

  private async drive(lane: Lane, queue: number[]): Promise<void> {
    const { state } = this.run;
    let upcoming: Promise<Started | undefined> | undefined;
    if (lane !== state.lanes[0])
      await condition(() => state.rowsAlone === 0 || queue.length === 0 || this.working < state.lanes.length);
    for (;;) {
      const row = await this.whileIdle(lane, upcoming ?? this.startNext(queue));
      if (!row) break;
      // The next row starts early, unless it needs this row's files or another lane could take it.
      const startsEarly = state.batchPlan.lock === undefined && queue.length >= state.lanes.length;
      upcoming = startsEarly ? this.startNext(queue) : undefined;
      upcoming?.catch(() => {});
      await this.lend(lane, row);
      // The deferred rows count as failures, but their saves may only have been slow to show.
      if (state.streak >= MAX_STREAK) await this.revisit(lane);
      if (state.streak >= MAX_STREAK) this.pauseForPerson(`${MAX_STREAK} rows in a row did not succeed.`);
    }
    await this.revisit(lane);
    this.working--;
    const othersLackDesktops = () =>
      [...this.run.started].some((row) => row.lane && !row.lane.open?.desktop.ready);
    await condition(() => this.working === 0 || othersLackDesktops());
    if (!(await condition(() => this.working === 0, IDLE_TIMEOUT))) await this.close(lane);
  }

  private async startNext(queue: number[]): Promise<Started | undefined> {
    while (!historyIsLong()) {
      const index = queue.shift();
      const row = index === undefined ? undefined : await this.children.start(index);
      if (row || index === undefined) return row;
    }
    return undefined;
  }

  /**
   * Waits for the next row. Another batch may hold that row while it waits for a row or a profile that this batch
   * holds, so a long wait frees both.
   */
  private async whileIdle(lane: Lane, upcoming: Promise<Started | undefined>): Promise<Started | undefined> {
    let isReady = false;
    const ready = () => (isReady = true);
    upcoming.then(ready, ready);
    await Promise.resolve();
    if (!isReady && !(await condition(() => isReady, IDLE_TIMEOUT))) {
      await this.revisit(lane);
      await this.close(lane);
    }
    return upcoming;
  }

  private async revisit(lane: Lane): Promise<void> {
    for (let row = this.deferred.shift(); row; row = this.deferred.shift()) {
      const waitMs = (row.report?.release?.notBefore ?? 0) - Date.now();
      if (waitMs > 0) await sleep(waitMs);
      await this.lend(lane, row);
    }
  }

  /** Lends the lane to a row, and returns once the row has released it. */
  private async lend(lane: Lane, row: Started): Promise<void> {
    const { run } = this;
    const { state } = run;
    await condition(() => state.pausedAt === undefined);
    await this.children.untilFunded();
    if (row.isOver) return;
    if (lane.fit !== row.fit || lane.rows >= MAX_ROWS_PER_DESKTOP) await this.close(lane);

    const began = Date.now();
    const lease: Lease = {
      number: ++row.leases,
      open: lane.open,
      witness: state.witness?.index,
      routine: state.tally.routine,
      notes: state.notes,
      hadAccess: run.status.turns > 0,
    };
    row.lane = lane;
    signalRow(row, leaseSignal.name, lease);
    const released = () => (row.report?.release?.lease === lease.number ? row.report.release : undefined);
    await CancellationScope.nonCancellable(async () => {
      await condition(() => released() !== undefined || row.isOver);
      run.laneReturned(row, released()?.routine);
      // A row that was terminated leaves its desktop in an unknown state.
      if (!released()) await this.close(lane);
    });
    Object.assign(lane, { fit: released()?.fit ?? row.fit, rows: lane.rows + 1 });
    const release: Release = released() ?? { lease: lease.number, omen: "suspect", isWitness: false };
    run.leaseEnded(row, release, Date.now() - began);

    const { omen, fault } = release;
    if (omen === "fatal") throw taskFailure(`The batch has stopped at row ${row.row}. ${fault ?? ""}`.trim());
    if (omen === undefined) this.deferred.push(row);
    if (omen === "alarming") this.pauseForPerson(`Row ${row.row} is not as it should be: see its reason.`);
  }

  private pauseForPerson(why: string): void {
    const { run, people } = this;
    const { status, pausedAt } = run.state;
    const haveBegun = [...run.started].filter(({ leases }) => leases > 0).length;
    if (pausedAt !== undefined || run.rowsLeft === haveBegun) return;
    run.alarmRaised(`${why} Mend the cause, then: deskhand resume ${status.id}`);
    people.pause({ by: "Deskhand" });
    void people.notify("30 minutes");
  }
}
