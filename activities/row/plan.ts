import { idOfPart } from "../../routines/ids.js";
import { brokenAssumption } from "../../routines/proposal.js";
import { readNames } from "../../routines/review.js";
import type { RowPlan } from "../../rows/state.js";
import type { TaskStore } from "../../store/store.js";
import type { Table, TableRow } from "../../task/batch.js";
import { type LearnedRoutine, parseLearned } from "../../task/learned.js";
import type { Hash } from "../../task/log.js";
import { hasSave } from "../../task/routine.js";
import { routineOf, type Spec } from "../../task/spec.js";
import { isOffline } from "../../task/template.js";
import type { Dependencies } from "../context.js";
import type { Subject } from "../steps.js";

type Worker = Pick<Dependencies, "hasModel" | "apps">;

/** Whether the model writes and mends the routine of a table. */
export function learns({ spec, rules }: Pick<Table, "spec" | "rules">): boolean {
  return rules.routine && routineOf(spec) === undefined;
}

/** A row's store also has its batch's blobs. */
export async function loadLearned(
  { blobs }: TaskStore,
  hash: Hash | undefined,
): Promise<LearnedRoutine | undefined> {
  return hash === undefined ? undefined : parseLearned(await blobs.get(hash));
}

export function storeLearned({ blobs }: TaskStore, learned: LearnedRoutine): Promise<Hash> {
  return blobs.put(Buffer.from(JSON.stringify(learned)));
}

/** A row as its steps see it: with the model's routine, if it has one, in the place of the task file's. */
export function withLearned(subject: Subject, learned: LearnedRoutine | undefined): Subject {
  return learned ? { row: subject.row, spec: { ...subject.spec, routine: learned.routine } } : subject;
}

/** The plan of a row that begins with the routine of this hash, or with none. */
export async function planRow(
  store: TaskStore,
  table: Table,
  row: TableRow,
  hash: Hash | undefined,
  worker: Worker,
): Promise<RowPlan> {
  const learned = await loadLearned(store, hash);
  if (!learned || learned.stage === "draft") return planOf(table, table.spec, worker);
  const changed = brokenAssumption(learned.assumed, table, row);
  return {
    ...planOf(table, { ...table.spec, routine: learned.routine }, worker),
    routine: hash,
    hasSteps: learned.stage === "kept",
    fault:
      changed &&
      `The routine does not use "${changed}", which is another in this row than where it was written.`,
  };
}

export function planOf(table: Table, spec: Spec, { hasModel, apps }: Worker): RowPlan {
  const parts = routineOf(spec)?.parts.map((part) => ({
    name: part.name,
    saves: hasSave(part),
    hasLookUp: Boolean(part.lookUp),
    id: idOfPart(part),
  }));
  const checksAreLookUp = !parts || parts.some(({ saves, hasLookUp }) => saves && !hasLookUp);
  return {
    parts: parts ?? [{ name: "", saves: true, hasLookUp: false }],
    hasSteps: parts !== undefined && table.rules.routine,
    hasModel,
    learns: learns(table),
    dryRun: table.rules.dryRun,
    offline: isOffline(spec, apps),
    needsReading: spec.output !== undefined && readNames(spec).length === 0,
    hasFinalChecks: spec.checks.some((check) => "look" in check || !checksAreLookUp),
  };
}
