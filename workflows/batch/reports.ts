// What passes between a batch and the workflows of its rows.
import { defineSignal } from "@temporalio/workflow";
import type { RowParams } from "../../activities/row/params.js";
import type { RowEnding } from "../../rows/state.js";
import type { Status } from "../../task/status.js";
import type { Desktop } from "../state.js";

/** A desktop between rows. Its epoch carries over, since its guard refuses a call with a lower one. */
export interface OpenDesktop {
  desktop: Desktop;
  epoch: number;
}

/** The argument of the `row` workflow. */
export interface RowInput {
  params: RowParams;
  /** A person has approved the table. */
  granted: boolean;
  /** The table has a budget. */
  budgeted: boolean;
  /** Other rows run beside it. */
  parallel: boolean;
  /** The routine that the model has written. */
  routine?: string | undefined;
}

/** Gives a row a lane, with that lane's desktop if it has one. */
export interface Lease {
  /** Counts the row's leases, from 1. */
  number: number;
  open?: OpenDesktop | undefined;
  /** The index of a row that is known to be in the app. */
  witness?: number | undefined;
  /** The batch's current routine, or else the model's summary of the last row that it did by hand. */
  routine?: string | undefined;
  notes?: string | undefined;
  /** The model has replied in one of the batch's rows. */
  hadAccess?: boolean;
}

/** How a row gives its lane back. Without an `omen`, it has not ended and wants a lane again after the other rows. */
export interface Release {
  lease: number;
  omen?: RowEnding["omen"] | undefined;
  /** The look-up of the row's first part has found it in the app. */
  isWitness: boolean;
  /** What the task's `files` have become, where it has any. */
  fit?: string | undefined;
  /** The routine that it has left, or the model's summary of doing it by hand. */
  routine?: string | undefined;
  notes?: string | undefined;
  /** The next row has nothing left to learn or to have approved, so rows may run side by side. */
  isSettled?: boolean | undefined;
  /** Why the batch must end. */
  fault?: string | undefined;
  /** When it wants its lane again, at the earliest. */
  notBefore?: number | undefined;
}

/** A row's current state. Reports may arrive out of order, so the one with the highest number counts. */
export interface Report {
  task: string;
  number: number;
  status: Pick<Status, "state" | "pending" | "decided" | "reason" | "usage" | "turns" | "row" | "routine">;
  /** The number of the row's latest lease, and the desktop that it uses or has left to the lane. */
  lease: number | undefined;
  open?: OpenDesktop | undefined;
  /** The row waits for `go`: until the batch claims its new desktop, has money for another turn, or has no other row mending the routine. */
  need?: "desktop" | "money" | "routine" | undefined;
  /** The latest note on whether rows can be replayed. */
  note?: string | undefined;
  release?: Release | undefined;
}

/** Anyone can send a signal of these names, so it may come without its argument. */
export const reportSignal = defineSignal<[Report | null | undefined]>("report");
export const leaseSignal = defineSignal<[Lease | null | undefined]>("lease");

/** Answers the report with this number, and gives the batch's current routine. */
export const goSignal =
  defineSignal<[{ report: number; routine: string | undefined } | null | undefined]>("go");
