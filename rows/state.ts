// What the row's state machine knows, what it can ask for, and what it is told.
import type { StepFailure } from "../routines/failure.js";
import type { RowResult } from "../task/batch.js";
import type { Presence } from "./presence.js";
import type { Save } from "./save.js";

/**
 * Identifies a part by three hashes: of its steps, of its look-up's steps (`way`), and of the rest of its look-up
 * (`reading`).
 */
export interface PartId {
  steps: string;
  way: string;
  reading: string;
}

/**
 * The facts that do not change while a row runs. A row without a routine has one part, whose look-up is the task's
 * checks.
 */
export interface RowPlan {
  parts: { name: string; saves: boolean; hasLookUp: boolean; id?: PartId }[];
  /** The hash of the routine that these parts belong to, if the model wrote it. */
  routine?: string | undefined;
  /** Why that routine does not fit this row. */
  fault?: string | undefined;
  /** The model writes and mends the routine. */
  learns?: boolean;
  /** This is a trial of the model's routine, so it stops at the first failure and reports that to the model. */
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

/** What is stored about a row beyond its task, as lists of part names. It is written before any save is sent. */
export interface RowMemory {
  /** The parts that were once found in the app. */
  done: string[];
  /** The parts whose save may have been sent, and that have not been found since. */
  inDoubt: string[];
}

/**
 * What the model is asked to do. It may save the row by hand only in `enter`. In `mend` it repairs the routine's
 * look-up.
 */
export type AgentJob = "enter" | "sign_in" | "read" | "mend";

export interface RowEnding extends Pick<RowResult, "state" | "reason" | "by"> {
  /** The cause alone. `reason` adds what that means for the row. */
  why?: string;
  /** The row may run again and need not be remembered, since it only read or was a dry run. */
  isRepeatable: boolean;
  /**
   * What this ending predicts for later rows. `suspect`: several in succession point to a fault outside the rows.
   * `alarming`: the batch must pause at once. `fatal`: the batch must end.
   */
  omen: "good" | "none" | "suspect" | "alarming" | "fatal";
}

export type RowCommand =
  /** With `aside`, the look-up runs in another tab, because the model may still need its page as it is. */
  | { do: "look_up"; afterMs: number; aside: boolean }
  /** Runs the first part's look-up for a row that is known to be there. */
  | { do: "find_witness" }
  /** Runs the part's steps, and records the part as in doubt just before their save. */
  | { do: "run_steps" }
  /**
   * Records all remaining parts as in doubt, and lets the model work. With `turnByTurn`, it works for one turn only.
   */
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
  /** The steps finished without a save, either because they have none or because this is a dry run. */
  | { kind: "ran"; read: Record<string, string> }
  /** The steps failed before any save was sent. */
  | { kind: "stopped"; failure: StepFailure };

export type AgentOutcome =
  /**
   * `rejected`: the model said that it was done, but the checks failed. `lost`: its desktop is gone. `proposed`: it has
   * handed in a routine and waits for the trial.
   */
  { kind: "paused" | "rejected" | "finished" | "lost" | "proposed" } | { kind: "gave_up"; reason: string };

export type RowEvent =
  | { kind: "looked"; presence: Presence; signedIn: boolean }
  /** Without a `presence`, no row is known to be there. */
  | { kind: "witnessed"; presence?: Presence | undefined }
  | { kind: "stepped"; outcome: StepsOutcome }
  /** `save` sums up what the model sent, if anything. `wasFenced`: it tried to save in a job that allows no save. */
  | { kind: "worked"; outcome: AgentOutcome; save?: Save | undefined; wasFenced?: boolean }
  /** Without a `trial`, the routine was refused before it ran. */
  | { kind: "tried"; trial?: TriedState }
  /** Another row has written or mended the routine. */
  | { kind: "replanned"; plan: RowPlan; memory: RowMemory }
  | { kind: "verified"; failure?: string | undefined }
  | { kind: "resumed" }
  /** The row must end as soon as it knows what is in the app. This event comes before that of the running command. */
  | { kind: "halted"; state: "cancelled" | "failed"; reason: string };

/** The state is plain data, so that it can be passed from one workflow run to the next. */
export interface RowState extends RowMemory {
  plan: RowPlan;
  /** What is to be done next. */
  command: RowCommand;
  /** The index of the current part. */
  part: number;
  read: Record<string, string>;
  /**
   * `ran` has the parts whose steps finished in this task. `entered` has those that went from absent to present in it.
   */
  ran: string[];
  entered: string[];
  /** The model has tried a routine. */
  hasTried?: boolean;
  /** `actor` is who last worked on the row. `by` is who has entered something in this task. */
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
  /** The last look-up reached a sign-in page that only the model can get past. */
  signedOut: boolean;
  /**
   * After a sign-in or a refused save, the look-up must find a known row before we trust it that this part is absent.
   */
  needsWitness: boolean;
  wasDeferred: boolean;
  /** How often each kind of failure has happened for the current part. */
  tries: Partial<
    Record<"lagging" | "wastedSave" | "signInTurns" | `${"lookUp" | "steps"}:${StepFailure["cause"]}`, number>
  >;
  /** How many saves the app has turned away. */
  wastedSaves: number;
  /** Why the routine's steps are skipped and the model does the row. */
  routineFault?: string | undefined;
  /** The model's latest job, and its outcome so far. */
  agent?: { job: AgentJob; outcome: AgentOutcome; wasFenced?: boolean | undefined } | undefined;
  halt?: { state: "cancelled" | "failed"; reason: string } | undefined;
}

/** The final state of a trial. `isFlawed`: its look-up would have found any row, so what it found is no evidence. */
export type TriedState = RowState & { isRepair: boolean; isFlawed: boolean };
