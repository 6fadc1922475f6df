import { readNames } from "../../routines/review.js";
import type { RowMemory, RowPlan } from "../../rows/state.js";
import type { Table } from "../../task/batch.js";
import { hasSave } from "../../task/routine.js";
import { routineOf } from "../../task/spec.js";
import { fillSpec, isOffline } from "../../task/template.js";
import { isForced } from "../batch/earlier.js";
import { currentFiles } from "../batch/working-copy.js";
import { beginLog } from "../lifecycle.js";
import type { Dependencies } from "../step.js";
import { openRow, type RowOrder, subjectOf } from "./order.js";

/** What the row's workflow needs to know besides the machine's plan. */
export interface RowTraits {
  /** It can change nothing but ~/work. */
  offline: boolean;
  /** It has files of its own, which a desktop that is already open lacks. */
  hasOwnFiles: boolean;
  /** The next row must wait for its changes to the task's `files`. */
  sharesFiles: boolean;
}

export function createBeginRow({ store, hasModel }: Dependencies) {
  return async function beginRow(id: string, order: RowOrder) {
    const { table, row, recall } = await openRow(store, order);
    const subject = subjectOf(table, row);
    const files = [...(await currentFiles(store, order, table)), ...(row.files ?? [])];
    const [begun, record] = await Promise.all([
      beginLog(store, id, { kind: "task", ...subject, files }, order),
      recall(),
    ]);
    const { done = [], inDoubt = [] } = (!isForced(table.rules, row) && record) || {};
    const memory: RowMemory = { done, inDoubt };
    const traits: RowTraits = {
      offline: isOffline(fillSpec(subject.spec)),
      hasOwnFiles: Boolean(row.files?.length),
      sharesFiles: table.files.length > 0,
    };
    // What such a row changes is dropped unless it succeeds, so an attempt that was cut off has left nothing.
    return {
      ...begun,
      rowPlan: planOf(table, hasModel),
      memory: traits.offline ? { done: [], inDoubt: [] } : memory,
      traits,
    };
  };
}

function planOf({ spec, rules }: Table, hasModel: boolean): RowPlan {
  const routine = routineOf(spec);
  const parts = routine?.parts.map((part) => ({
    name: part.name,
    saves: hasSave(part),
    hasLookUp: Boolean(part.lookUp),
  }));
  const checksAreLookUp = !parts || parts.some(({ saves, hasLookUp }) => saves && !hasLookUp);
  return {
    parts: parts ?? [{ name: "", saves: true, hasLookUp: false }],
    hasSteps: parts !== undefined && rules.routine,
    hasModel,
    dryRun: rules.dryRun,
    needsReading: spec.output !== undefined && readNames(spec).length === 0,
    hasFinalChecks: spec.checks.some((check) => "look" in check || !checksAreLookUp),
  };
}
