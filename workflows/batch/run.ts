import { CancellationScope, getExternalWorkflowHandle, log } from "@temporalio/workflow";
import type { BatchPlan, Claim } from "../../activities/batch/batch.js";
import type { Survey } from "../../activities/batch/survey.js";
import type { BatchRef } from "../../activities/batch/working-copy.js";
import { endedRows } from "../../task/batch.js";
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
import type { OpenDesktop, Report } from "./reports.js";

/** A place for one row at a time. It keeps the desktop that the last row left, for a row of the same `fit`. */
export interface Lane {
  open?: OpenDesktop | undefined;
  fit?: string | undefined;
  /** How many rows that desktop has seen. */
  rows: number;
}

/** All that a batch knows. */
export interface BatchState extends RunState {
  batchPlan: BatchPlan;
  tally: Tally;
  /** What it found before its first row. Its `chunks` are those that are still to be worked through. */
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
  /** How many rows in a row have gone wrong for a reason that may not be their own. */
  streak: number;
  /** The milliseconds that each of the latest rows took. */
  pace: number[];
}

/** A row whose workflow has been started, and has not ended. */
export interface Started extends Claim {
  index: number;
  /** The lane that it has now, and how many it has had. */
  lane?: Lane | undefined;
  leases: number;
  report?: Report;
  /** Its workflow has ended. */
  isOver: boolean;
}

/** One workflow run of a batch. To the outside it is a task whose cost, desktops and requests are its rows'. */
export class BatchRun extends Run<BatchState> {
  readonly started = new Set<Started>();
  /** The one row whose model may be mending the routine. */
  mender: Started | undefined;

  get ref(): BatchRef {
    const { status, tally, survey } = this.state;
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
      batch: { ...this.state.tally, active, secondsLeft: this.secondsLeft },
    };
  }

  get isOverBudget(): boolean {
    return this.state.budget !== undefined && this.status.usage.usd >= this.state.budget;
  }

  get rowsLeft(): number {
    return this.state.tally.total - endedRows(this.state.tally);
  }

  /** Says what keeps rows from being replayed, or no longer does. The same news of the next row is none. */
  note(text: string, row?: number): void {
    const { tally, backlog } = this.state;
    if (tally.note?.endsWith(text)) return;
    tally.note = row === undefined ? text : `Row ${row}: ${text}`;
    backlog.push({ kind: "note", text: tally.note });
  }

  /** Takes over how a row's requests were settled, whether that was here or on the row's own task. */
  noteSettled({ row, report }: Started): void {
    const { status } = this.state;
    for (const settled of report?.status.decided ?? [])
      status.decided = withSettled(status.decided, {
        ...settled,
        request: requestIdOf(row, settled.request),
      });
  }

  count(outcome: RowOutcome): void {
    const { ended } = this.state.tally;
    ended[outcome] = (ended[outcome] ?? 0) + 1;
  }

  protected override get sandboxes(): string[] {
    return this.state.lanes.flatMap(({ open }) => open?.desktop.name ?? []);
  }

  /** By the median, so that one row that waited for a person does not count. */
  private get secondsLeft(): number | null {
    const { pace, lanes } = this.state;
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
