import { ApplicationFailure } from "@temporalio/workflow";
import type { Plan } from "../activities/lifecycle.js";
import type { Placement } from "../activities/placement.js";
import type { Loss } from "../activities/turn/loss.js";
import type { Finish } from "../task/call.js";
import type { Cursor, Event } from "../task/log.js";
import type { Status } from "../task/status.js";
import type { RowState } from "./batch/reports.js";

export interface Desktop extends Placement {
  name: string;
  /** False until it has booted and shows the task's `open`. */
  ready: boolean;
}

/** How a session ends: with the task's work done, or with a new session to follow, on the same desktop or another. */
export type SessionEnd = typeof FINISHED | typeof HANDOVER | Loss;
export const FINISHED = { kind: "finished" } as const;
export const HANDOVER = { kind: "handover" } as const;

export interface RoutineState {
  /** A routine may yet take the task. */
  mayReplay: boolean;
  /** The task began with a sign-in. */
  signedOut: boolean;
  /** The app had a record of the row before the work, with other values. */
  existed: boolean;
  /** How often a routine that can begin again has stopped short, and what it would have finished with. */
  stopped?: { times: number; finish: Finish };
}

/** All that a task knows. It is plain data, so that it passes whole from one session's run to the next. */
export interface TaskState {
  plan: Plan;
  status: Status;
  cursor: Cursor;
  /** Events for the log, which go with the next activity. Unread signals are among them. */
  backlog: Event[];
  desktop?: Desktop;
  /** The loss of a desktop, until the model has heard of it. */
  loss?: Loss;
  /** How far the task may go, with what people have added to its limits. */
  allowance: { turns: number; usd: number };
  /** Raised by each pause. The guard runs no call of a lower one. */
  epoch: number;
  pausedAt?: number;
  /** A person has the desktop during this pause. The model is told, whoever resumes the task. */
  takenOver?: boolean;
  /** Set where the model has yet to see the screen after a long pause or a takeover. */
  unseen?: { tookOver: boolean };
  /** How many times a person has been asked. */
  requests: number;
  /** How many times the checks have refused a `finish`. */
  failedFinishes: number;
  /** How many sessions have begun since the model's last turn. */
  sessionsWithoutTurn: number;
  /** A check has been turned away for want of a login. */
  wasSignedOut?: boolean;
  /** Where a routine may do the task, or be learned from it. */
  routine?: RoutineState;
  /** Where the task is a row of a table. */
  row?: RowState;
}

export function initialState(status: Status, cursor: Cursor, plan: Plan): TaskState {
  return {
    plan,
    status: { ...status, routine: plan.routine },
    cursor,
    backlog: [],
    allowance: { turns: plan.limits.turns, usd: plan.limits.usd },
    epoch: 0,
    requests: 0,
    failedFinishes: 0,
    sessionsWithoutTurn: 1,
    routine: plan.routine?.note === null ? { mayReplay: true, signedOut: false, existed: false } : undefined,
  };
}

/** Ends the task as failed, with this reason. */
export function taskFailure(reason: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(reason, "TaskFailed");
}
