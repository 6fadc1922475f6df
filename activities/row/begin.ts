import type { RowMemory } from "../../rows/state.js";
import type { Hash } from "../../task/log.js";
import { fillSpec, isOffline } from "../../task/template.js";
import { isForced } from "../batch/earlier.js";
import { currentFiles } from "../batch/working-copy.js";
import type { Dependencies } from "../context.js";
import { beginLog } from "../lifecycle.js";
import { openRow, type RowParams, subjectOf } from "./params.js";
import { planRow } from "./plan.js";

/** What the row's workflow needs to know besides the machine's plan. */
export interface RowTraits {
  /** The row can change nothing but ~/work. */
  offline: boolean;
  /** The row has files of its own, which a desktop that is already open lacks. */
  hasOwnFiles: boolean;
  /** The next row must wait for its changes to the task's `files`. */
  sharesFiles: boolean;
}

export function createBeginActivities(dependencies: Dependencies) {
  const { store, apps } = dependencies;

  /** `routine` is the one that the model has written, if the batch has one. */
  async function replan(params: RowParams, routine: Hash | undefined) {
    const { table, row } = await openRow(store, params);
    return planRow(store(params.batch), table, row, routine, dependencies);
  }

  async function beginRow(id: string, params: RowParams, routine: Hash | undefined) {
    const { table, row, recall } = await openRow(store, params);
    const subject = subjectOf(table, row);
    const files = [...(await currentFiles(store, params, table)), ...(row.files ?? [])];
    const [begun, record] = await Promise.all([
      beginLog(
        store,
        id,
        { kind: "task", ...subject, row: subject.row && { ...subject.row, batch: params.batch }, files },
        params,
      ),
      recall(),
    ]);
    const { done = [], inDoubt = [] } = (!isForced(table.rules, row) && record) || {};
    const memory: RowMemory = { done, inDoubt };
    const traits: RowTraits = {
      offline: isOffline(fillSpec(subject.spec), apps),
      hasOwnFiles: Boolean(row.files?.length),
      sharesFiles: table.files.length > 0,
    };
    // What such a row changes is dropped unless it succeeds, so an attempt that was cut off has left nothing.
    return {
      ...begun,
      rowPlan: await planRow(store(params.batch), table, row, routine, dependencies),
      memory: traits.offline ? { done: [], inDoubt: [] } : memory,
      traits,
    };
  }
  return { beginRow, replan };
}
