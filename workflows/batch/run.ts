import { CancellationScope, getExternalWorkflowHandle, log } from "@temporalio/workflow";
import type { BatchPlan, Claim } from "../../activities/batch/batch.js";
import type { Survey } from "../../activities/batch/survey.js";
import type { BatchRef } from "../../activities/batch/working-copy.js";
import type { SharedActivities } from "../../activities/index.js";
import { describeTally, endedRows } from "../../task/batch.js";
import { withSettled } from "../../task/decisions.js";
import {
  addUsage,
  hasEnded,
  type Request,
  type RowOutcome,
  type Status,
  type Tally,
} from "../../task/status.js";
import { Run } from "../run.js";
import type { RunState } from "../state.js";
import type { OpenDesktop, Release, Report } from "./reports.js";

/** A routine that has not proved itself in this many rows may never do so, and the other lanes wait no longer. */
const MAX_ROWS_ALONE = 5;

/** The time that is left is estimated from this many of the latest rows. */
const PACE_ROWS = 9;

const WAITING_FOR_LOCK = "Another batch of this task is working on its files.";

type SurveyResult = Awaited<ReturnType<SharedActivities["survey"]>>;

/** A place for one row at a time. It keeps the desktop that the last row left, for a row of the same `fit`. */
export interface Lane {
  open?: OpenDesktop | undefined;
  fit?: string | undefined;
  /** How many rows that desktop has seen. */
  rows: number;
}

/** The state of a batch's workflow. */
export interface BatchState extends RunState {
  batchPlan: BatchPlan;
  tally: Tally;
  /** The survey of the table before the first row. Its `chunks` are those that are still to be done. */
  survey?: Survey;
  lanes: Lane[];
  granted: boolean;
  /** How many dollars it may spend, with what people have added to its budget. */
  budget: number | undefined;
  /** The index of the first row that a look-up has found, and whether others have been entered since. */
  witness?: { index: number; isOld: boolean } | undefined;
  /** How many more rows may run alone while the routine is written or approved. */
  rowsAlone: number;
  /** The model's summary of the last row that it did by hand. */
  notes?: string | undefined;
  /** How many consecutive rows have gone wrong for a reason that may not be their own. */
  streak: number;
  /** The milliseconds that each of the latest rows took. */
  pace: number[];
}

/** A row whose workflow has been started, and has not ended. */
export interface Started extends Claim {
  index: number;
  /** `lane` is the row's current lane, and `leases` counts the lanes that it has had. */
  lane?: Lane | undefined;
  leases: number;
  report?: Report;
  /** Its workflow has ended. */
  isOver: boolean;
}

/** One workflow run of a batch. It shows itself as a task, with the cost, desktops and requests of all its rows. */
export class BatchRun extends Run<BatchState> {
  readonly started = new Set<Started>();
  /** The one row whose model may be mending the routine. */
  repairingRow: Started | undefined;

  get ref(): BatchRef {
    const { status, tally, survey } = this.data;
    return { batch: status.id, table: tally.table, copy: survey?.copy ?? status.id };
  }

  override get status(): Status {
    const own = super.status;
    const rows = [...this.started].filter(({ leases }) => leases > 0);
    const reported = rows.flatMap(({ report }) => report?.status ?? []);
    const pending = own.pending ?? rows.map(requestOf).find(Boolean) ?? null;
    const active = rows.map(({ row, key, task, report }) => {
      const state = report?.status.state ?? "running";
      return { row, key, task, state: hasEnded(state) ? "running" : state };
    });
    return {
      ...own,
      state: own.state === "running" && pending ? "waiting" : own.state,
      pending,
      reason: own.reason ?? reported.find(({ state, reason }) => reason && !hasEnded(state))?.reason ?? null,
      usage: reported.map(({ usage }) => usage).reduce(addUsage, own.usage),
      turns: reported.reduce((sum, { turns }) => sum + turns, own.turns),
      batch: { ...this.data.tally, active, secondsLeft: this.secondsLeft },
    };
  }

  get isOverBudget(): boolean {
    return this.data.budget !== undefined && this.status.usage.usd >= this.data.budget;
  }

  get rowsLeft(): number {
    return this.data.tally.total - endedRows(this.data.tally);
  }

  /** Shows why rows cannot be replayed, or that they now can. The same note from a further row is dropped. */
  note(text: string, row?: number): void {
    const { tally, backlog } = this.data;
    if (tally.note?.endsWith(text)) return;
    tally.note = row === undefined ? text : `Row ${row}: ${text}`;
    backlog.push({ kind: "note", text: tally.note });
  }

  surveyed({ routine, note, leftOut, ...survey }: Omit<SurveyResult, "approval">): Survey {
    const { data } = this;
    data.survey = survey;
    data.tally.routine = routine;
    data.tally.leftOut = leftOut;
    data.rowsAlone = survey.beginsAlone ? MAX_ROWS_ALONE : 0;
    if (note) this.note(note);
    Object.assign(data.tally.ended, survey.ended);
    this.publish();
    return survey;
  }

  tableApproved(): void {
    this.data.granted = true;
  }

  /** A person has allowed the table's budget again, on top of what is spent. */
  budgetRaised(): void {
    this.data.budget = this.status.usage.usd + (this.data.batchPlan.usd ?? 0);
  }

  waitingForLock(isWaiting: boolean): void {
    const { status } = this.data;
    if (isWaiting) status.reason = WAITING_FOR_LOCK;
    else if (status.reason === WAITING_FOR_LOCK) status.reason = null;
  }

  chunkFinished(): void {
    this.data.survey?.chunks.shift();
  }

  /** Takes in a row's newest report. That includes its settled requests, also those decided on the row's own task. */
  rowReported(row: Started, report: Report): void {
    const { status } = this.data;
    const published = () => JSON.stringify([row.lane?.open?.desktop.name, this.status.pending?.id]);
    const before = published();
    if (report.note && report.note !== row.report?.note) this.note(report.note, row.row);
    row.report = report;
    for (const settled of report.status.decided ?? [])
      status.decided = withSettled(status.decided, {
        ...settled,
        request: requestIdOf(row.row, settled.request),
      });
    if (row.lane && report.lease === row.leases) row.lane.open = report.open;
    if (published() !== before) this.publish();
  }

  /** A decision on a row's request has been sent to that row. */
  decisionForwarded({ report }: Started): void {
    if (report) report.status.pending = null;
    this.publish();
  }

  /** `routine` is the one that the row has written or mended, if any. */
  laneReturned(row: Started, routine: string | undefined): void {
    this.data.tally.routine = routine ?? this.data.tally.routine;
    row.lane = undefined;
  }

  /** Counts a row's time in a lane, which took `ms`, and what its outcome means for the rows after it. */
  leaseEnded(row: Started, { lease, omen, isWitness, isSettled, notes }: Release, ms: number): void {
    const { data } = this;
    data.pace = [...data.pace, ms].slice(-PACE_ROWS);
    if (omen === "fatal") return;
    if (omen === "good") {
      data.notes = notes;
      data.rowsAlone = isSettled ? 0 : Math.max(data.rowsAlone - 1, 0);
      data.streak = 0;
      if (data.witness) data.witness.isOld = true;
    } else if (lease > 1) {
      // A deferred row has been counted already. It stops counting if the fault turns out to be its own.
      data.streak = Math.max(data.streak - Number(omen === "none"), 0);
    } else if (omen !== "none") data.streak++;
    if (isWitness && omen !== "alarming") data.witness ??= { index: row.index, isOld: false };
  }

  /** The batch no longer claims the lane's sandbox. */
  laneClosed(lane: Lane): void {
    Object.assign(lane, { open: undefined, rows: 0 });
    this.publish();
  }

  /** The batch runs steps itself, on a lane's desktop, until `desktopReleased`. */
  desktopBorrowed(open: OpenDesktop): void {
    Object.assign(this.data, open);
  }

  rowCounted(outcome: RowOutcome): void {
    const { ended } = this.data.tally;
    ended[outcome] = (ended[outcome] ?? 0) + 1;
  }

  rowEnded(row: Started, outcome: RowOutcome): void {
    const { status, tally } = this.data;
    const reported = row.report?.status;
    this.rowCounted(outcome);
    if (reported?.routine?.by === "routine") tally.replayed++;
    if (reported) {
      status.usage = addUsage(status.usage, reported.usage);
      status.turns += reported.turns;
    }
    this.started.delete(row);
    this.publish();
  }

  /** The batch is about to pause itself, for this reason. */
  alarmRaised(reason: string): void {
    this.data.status.reason = reason;
  }

  /** A person resumes the batch, and may have changed the app or its records meanwhile. */
  alarmCleared(): void {
    this.data.streak = 0;
    this.data.witness = undefined;
    this.data.status.reason = null;
  }

  /** The batch ends early, and these counts come from the rows' records. */
  rowsRecounted(ended: Tally["ended"]): void {
    this.data.tally.ended = ended;
  }

  workFinished(): void {
    this.data.status.summary = describeTally(this.data.tally);
    this.data.pace = [];
  }

  protected override get sandboxes(): string[] {
    return this.data.lanes.flatMap(({ open }) => open?.desktop.name ?? []);
  }

  /** Uses the median, so that one row that waited for a person does not skew the estimate. */
  private get secondsLeft(): number | null {
    const { pace, lanes } = this.data;
    const median = pace.toSorted((a, b) => a - b)[pace.length >> 1];
    return median === undefined
      ? null
      : Math.round((Math.ceil(this.rowsLeft / lanes.length) * median) / 1000);
  }
}

const requestIdOf = (row: number, request: string) => `row${row}-${request}`;

export function requestOf({ row, key, task, report }: Started): Request | undefined {
  const pending = report?.status.pending;
  if (!pending) return undefined;
  return {
    ...pending,
    id: requestIdOf(row, pending.id),
    text: `Row ${row} (${key}), task ${task}:\n${pending.text}`,
    card: pending.card && { ...pending.card, summary: `Row ${row} (${key}): ${pending.card.summary}` },
  };
}

/** A row may have ended by the time the signal gets there, and then no longer needs it. */
export function signalRow({ task }: Started, name: string, input: unknown): void {
  CancellationScope.nonCancellable(() => getExternalWorkflowHandle(task).signal(name, input)).catch(
    (error: unknown) => log.debug("A row did not get its signal.", { error }),
  );
}
