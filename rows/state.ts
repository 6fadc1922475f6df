// What the row's state machine knows, what it can ask for, and what it is told.
import type { StepFailure } from "../routines/failure.js";
import type { RowResult } from "../task/batch.js";
import type { Presence } from "./presence.js";
import type { Save } from "./save.js";

/** The hashes of a part's steps, of those of its look-up, and of how that reads its page. */
export interface PartId {
  steps: string;
  way: string;
  reading: string;
}

/** What is fixed for a row. One without a routine has a single part, whose look-up is the task's checks. */
export interface RowPlan {
  parts: { name: string; saves: boolean; hasLookUp: boolean; id?: PartId }[];
  /** The hash of the routine whose parts these are, where the model has written it. */
  routine?: string | undefined;
  /** Why that routine does not fit this row. */
  fault?: string | undefined;
  /** The model writes and mends the routine. */
  learns?: boolean;
  /** It is trying one, and hears of the first thing that goes wrong. */
  isTrial?: boolean;
  /** The parts have steps, and they are to be run. */
  hasSteps: boolean;
  hasModel: boolean;
  dryRun: boolean;
  /** The task has an output that no look-up reads. */
  needsReading: boolean;
  /** Some of the task's checks are not part of any look-up. */
  hasFinalChecks: boolean;
  /** The row can change nothing but ~/work, and its changes are dropped unless it succeeds. */
  offline?: boolean;
}

/** What outlasts a row's task, by the names of its parts. It is on record before any save leaves. */
export interface RowMemory {
  /** Those that were once found in the app. */
  done: string[];
  /** Those for which a save may have left, and that have not been found since. */
  inDoubt: string[];
}

/** Only in `enter` may the model save the row by hand. `mend`: the routine's look-up does not work. */
export type AgentJob = "enter" | "sign_in" | "read" | "mend";

export interface RowEnding extends Pick<RowResult, "state" | "reason" | "by"> {
  /** What has stopped it, without what follows for the row. */
  why?: string;
  /** Nothing need be remembered, since the row only read or was only tried. */
  isRepeatable: boolean;
  /**
   * What this says of the rows to come. `suspect`: if it happens a few times in a row, the fault is not the rows'.
   * `alarming`: the batch must pause at once. `fatal`: it must end.
   */
  omen: "good" | "none" | "suspect" | "alarming" | "fatal";
}

export type RowCommand =
  /** `aside`: the model may go on afterwards, so its page must stay as it is. */
  | { do: "look_up"; afterMs: number; aside: boolean }
  /** Runs the first part's look-up for a row that is known to be there. */
  | { do: "find_witness" }
  /** Runs the part's steps. Just before their save, it puts on record that the part is in doubt. */
  | { do: "run_steps" }
  /** Puts on record that all remaining parts are in doubt, and lets the model work. With `turnByTurn`, for one turn. */
  | { do: "run_agent"; job: AgentJob; turnByTurn: boolean }
  /** Tries the routine that the model has handed in. */
  | { do: "try_routine" }
  /** Runs all of the task's checks. */
  | { do: "verify"; afterMs: number }
  /** Gives the desktop up until the batch's other rows are done, and at least this long has passed. */
  | { do: "defer"; atLeastMs: number }
  | { do: "end"; ending: RowEnding };

export type StepsOutcome =
  | { kind: "saved"; save: Save; read: Record<string, string> }
  /** They came to their end, or to that of a dry run, without a save. */
  | { kind: "ran"; read: Record<string, string> }
  /** No save has left. */
  | { kind: "stopped"; failure: StepFailure };

export type AgentOutcome =
  /** `rejected`: it said that it was done, and the checks said otherwise. `lost`: its desktop is gone. `proposed`: it waits for a routine to be tried. */
  { kind: "paused" | "rejected" | "finished" | "lost" | "proposed" } | { kind: "gave_up"; reason: string };

export type RowEvent =
  | { kind: "looked"; presence: Presence; signedIn: boolean }
  /** Without a `presence`, no row is known to be there. */
  | { kind: "witnessed"; presence?: Presence | undefined }
  | { kind: "stepped"; outcome: StepsOutcome }
  /** `save` is all that the model sent meanwhile, if anything. `wasFenced`: it tried to save in a job that may not. */
  | { kind: "worked"; outcome: AgentOutcome; save?: Save | undefined; wasFenced?: boolean }
  /** Without a `trial`, the routine was refused before it ran. */
  | { kind: "tried"; trial?: TriedState }
  /** Another row has written or mended the routine. */
  | { kind: "replanned"; plan: RowPlan; memory: RowMemory }
  | { kind: "verified"; failure?: string | undefined }
  | { kind: "resumed" }
  /** The row must end as soon as it knows how it stands. This comes before the event of the command under way. */
  | { kind: "halted"; state: "cancelled" | "failed"; reason: string };

/** It is plain data, so that it passes whole from one workflow run to the next. */
export interface RowState extends RowMemory {
  plan: RowPlan;
  /** What is to be done next. */
  command: RowCommand;
  /** The index of the part that it is about. */
  part: number;
  read: Record<string, string>;
  /** The parts whose steps have run to their end in this task, and those that it has seen go from absent to present. */
  ran: string[];
  entered: string[];
  /** The model has tried a routine. */
  hasTried?: boolean;
  /** Who has last worked on the row, and who has entered something in this task. */
  actor?: "routine" | "model" | undefined;
  by?: "routine" | "model" | undefined;
  /** The save of this task that has put parts in doubt. */
  save?: Save | undefined;
  /** An earlier task left a part in doubt. */
  hadDoubt: boolean;
  /** The part was absent earlier in this task. */
  wasAbsent: boolean;
  /** The app has the row, and ~/work lacks what the checks want. */
  lacksFiles: boolean;
  /** The last look-up met a sign-in that only the model can do. */
  signedOut: boolean;
  /** There has been a sign-in or a wasted save, so the look-up must prove itself before the part is entered. */
  needsWitness: boolean;
  wasDeferred: boolean;
  /** How often each thing that may go wrong has done so for this part. */
  tries: Partial<
    Record<"lagging" | "wastedSave" | "signInTurns" | `${"lookUp" | "steps"}:${StepFailure["cause"]}`, number>
  >;
  /** How many saves the app has turned away. */
  wastedSaves: number;
  /** Why the routine's steps are not run, and the model has the row. */
  routineFault?: string | undefined;
  /** The model's latest job, and how that stands. */
  agent?: { job: AgentJob; outcome: AgentOutcome; wasFenced?: boolean | undefined } | undefined;
  halt?: { state: "cancelled" | "failed"; reason: string } | undefined;
}

/** How a trial's machine has ended. `isFlawed`: its look-up would have found any row, so what it found is no evidence. */
export type TriedState = RowState & { isRepair: boolean; isFlawed: boolean };
