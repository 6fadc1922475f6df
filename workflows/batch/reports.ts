// What passes between a batch and the tasks of its rows.
import { defineSignal } from "@temporalio/workflow";
import type { Closed, Ending } from "../../activities/batch/close-row.js";
import type { RowOrder } from "../../activities/batch/row.js";
import type { Placement } from "../../activities/placement.js";
import type { Status } from "../../task/status.js";

/** A desktop between rows. The epoch goes on counting, since its guard runs no call of a lower one. */
export interface Warm {
  desktop: Placement & { name: string; ready: boolean };
  epoch: number;
}

/** The argument of a row's `task` workflow. */
export interface RowInput {
  order: RowOrder;
  warm?: Warm;
  /** A person has approved the table. */
  granted: boolean;
  /** The table has a budget. */
  budgeted: boolean;
  /** Other rows run beside it. */
  parallel: boolean;
}

/** What a task knows as a row. `warm` is there until it has taken that desktop over. */
export interface RowState extends RowInput, Omit<Ending, "status"> {
  /** Its checks have yet to get an answer. */
  blind?: boolean;
  /** How often it has asked for its write to be granted, and whether it has done so on this desktop. */
  grants: number;
  hasGrant?: boolean;
  /** How many reports it has sent, and the last that its batch has answered. */
  reports: number;
  cleared: number;
}

/** How a row stands. Reports may overtake each other, so the one with the highest number counts. */
export interface Report {
  task: string;
  number: number;
  status: Pick<Status, "state" | "pending" | "reason" | "usage" | "turns">;
  warm?: Warm;
  /** The row waits for `go`: until the batch claims its new desktop, or has money for another turn. */
  need?: "desktop" | "money";
  closed?: Closed;
}

/** Anyone can send a signal of this name, so it may come without a report. */
export const reportSignal = defineSignal<[Report | null | undefined]>("report");

/** Answers the report of this number. */
export const goSignal = defineSignal<[number]>("go");
