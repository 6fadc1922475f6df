import { CancellationScope, getExternalWorkflowHandle, log } from "@temporalio/workflow";
import type { BatchPlan, Claim } from "../../activities/batch/batch.js";
import type { BatchRef } from "../../activities/batch/working-copy.js";
import { endedRows, NO_MODEL } from "../../task/batch.js";
import type { Decision } from "../../task/log.js";
import {
  addUsage,
  hasEnded,
  type Request,
  type Status,
  type Tally,
  whyNotSettled,
} from "../../task/status.js";
import { People } from "../people.js";
import { Run } from "../run.js";
import type { TaskState } from "../state.js";
import type { Report, Warm } from "./reports.js";

/** A place for one row at a time. It keeps the desktop that the last row left, for a row of the same `fit`. */
export interface Lane {
  warm?: Warm;
  fit?: string;
  /** How many rows that desktop has seen. */
  rows: number;
}

/** All that a batch knows. It is plain data, so that it passes whole from one chunk's run to the next. */
export interface BatchState extends TaskState {
  batchPlan: BatchPlan;
  tally: Tally;
  chunk: number;
  /** The chunk's rows that no lane has taken yet, once it is surveyed. */
  queue?: number[];
  /** Its rows that were left unknown, and whose checks get a second look once the others are done. */
  revisits: number[];
  lanes: Lane[];
  /** The working copy of the task's `files`, once it is chosen. */
  copy?: string;
  granted: boolean;
  /** How many rows in a row have not succeeded. */
  streak: number;
  /** The milliseconds that each of the latest rows took. */
  pace: number[];
}

/** A row under way. */
export interface Active extends Claim {
  lane: Lane;
  report?: Report;
}

/** One workflow run of a batch. To the outside it is a task whose cost, desktops and requests are its rows'. */
export class BatchRun extends Run {
  readonly active = new Set<Active>();

  constructor(override readonly state: BatchState) {
    super(state);
  }

  get ref(): BatchRef {
    const { status, tally, copy = status.id } = this.state;
    return { batch: status.id, table: tally.table, copy };
  }

  override get status(): Status {
    const own = super.status;
    const rows = [...this.active];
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
    return this.state.batchPlan.usd !== undefined && this.status.usage.usd >= this.state.allowance.usd;
  }

  get rowsLeft(): number {
    return this.state.tally.total - endedRows(this.state.tally);
  }

  protected override get sandboxes(): string[] {
    return this.state.lanes.flatMap(({ warm }) => warm?.desktop.name ?? []);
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

function requestOf({ row, key, task, report }: Active): Request | undefined {
  const pending = report?.status.pending;
  if (!pending) return undefined;
  return {
    ...pending,
    id: `row${row}-${pending.id}`,
    text: `Row ${row} (${key}), task ${task}:\n${pending.text}`,
  };
}

/** A row may have ended by the time the signal gets there, and then no longer needs it. */
export function signalRow({ task }: Active, name: string, input: unknown): void {
  CancellationScope.nonCancellable(() => getExternalWorkflowHandle(task).signal(name, input)).catch(
    (error: unknown) => log.debug("A row did not get its signal.", { error }),
  );
}

/** What people tell a batch goes for its rows too. */
export class BatchPeople extends People {
  constructor(private readonly batch: BatchRun) {
    super(batch);
  }

  override decide(decision: Decision): string | undefined {
    const { request, verdict, by, text } = decision;
    const row = [...this.batch.active].find((each) => requestOf(each)?.id === request);
    const status = row?.report?.status;
    if (!row || !status?.pending) return super.decide(decision);
    const why = whyNotSettled({ ...status.pending, id: request }, request, verdict);
    if (why) return why;
    signalRow(row, verdict, {
      request: status.pending.id,
      by,
      [verdict === "answer" ? "text" : "note"]: text,
    });
    status.pending = null;
    this.batch.publish();
    return undefined;
  }

  override tell(): string {
    return NO_MODEL;
  }

  override pause(by?: string): string | undefined {
    const why = super.pause(by);
    if (!why) for (const row of this.batch.active) signalRow(row, "pause", { by });
    return why;
  }

  override resume(by: string | undefined): string | undefined {
    const { state, active } = this.batch;
    if (state.pausedAt === undefined) return "The batch is not paused.";
    state.streak = 0;
    state.status.reason = null;
    for (const row of active) signalRow(row, "resume", { by });
    return super.resume(by, false);
  }
}
