import { ApplicationFailure } from "@temporalio/workflow";
import type { Plan } from "../activities/lifecycle.js";
import type { Placement } from "../activities/placement.js";
import type { Loss } from "../activities/turn/loss.js";
import type { Cursor, Event } from "../task/log.js";
import type { Status } from "../task/status.js";
import type { Outcome } from "../task/workflow.js";

export interface Desktop extends Placement {
  name: string;
  /** False until it has booted. */
  ready: boolean;
}

/** How a session ends: with the task's work done, or with a new session to follow, on the same desktop or another. */
export type SessionEnd = typeof FINISHED | typeof HANDOVER | Loss;
/** The model has called a tool that the session's owner must answer. */
export interface Delegated {
  kind: "delegated";
}

export const FINISHED = { kind: "finished" } as const;
export const HANDOVER = { kind: "handover" } as const;

/** The state of any workflow that has a log. It is plain data, so that continue-as-new can carry it. */
export interface RunState {
  plan: Plan;
  status: Status;
  cursor: Cursor;
  /** Events for the log, which go with the next activity. Unread signals are among them. */
  backlog: Event[];
  desktop?: Desktop | undefined;
  /** Raised by each pause or cancellation. The guard refuses a call with a lower epoch. */
  epoch: number;
  pausedAt?: number;
  /** A person has the desktop during this pause. The model is told, whoever resumes the task. */
  takenOver?: boolean;
  /** The name of that person, if they gave one. */
  takenOverBy?: string;
  /** The numbers of the takeovers that have ended. A row forgets them once it knows what was sent in them. */
  takeovers?: number[];
  /** Set where the screen may have changed unseen, during a long pause or a takeover. */
  unseen?: { tookOver: boolean };
  /** How many times a person has been asked. */
  requests: number;
  /** The outcomes of the latest orders, so that a repeated order gets the same answer. */
  orders?: (Outcome & { id: string })[];
}

/** The further state of a workflow in which the model works. */
export interface TaskState extends RunState {
  /** The loss of a desktop, until the model has been told of it. */
  loss?: Loss;
  /** How far the task may go, with what people have added to its limits. */
  allowance: { turns: number; usd: number };
  /** The worker's credentials are known to have worked before this task began. */
  hadAccess?: boolean | undefined;
  /** How many times the checks have refused a `finish`. */
  failedFinishes: number;
  /** How many sessions have begun since the model's last turn. */
  sessionsWithoutTurn: number;
}

/** The state as code outside `Run` and its subclasses sees it. */
export type ReadonlyState<Known> = { readonly [Key in keyof Known]: Readonly<Known[Key]> };

export function initialRunState(status: Status, cursor: Cursor, plan: Plan): RunState {
  return { plan, status, cursor, backlog: [], epoch: 0, requests: 0 };
}

export function initialState(status: Status, cursor: Cursor, plan: Plan): TaskState {
  const allowance = { turns: plan.limits.turns, usd: plan.limits.usd };
  return { ...initialRunState(status, cursor, plan), allowance, failedFinishes: 0, sessionsWithoutTurn: 1 };
}

/** Ends the task as failed, with this reason. */
export function taskFailure(reason: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(reason, "TaskFailed");
}
