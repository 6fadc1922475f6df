import { approvalNameOf } from "../../routines/ids.js";
import { basisOf } from "../../routines/proposal.js";
import type { TaskStore } from "../../store/store.js";
import type { Table, TableRow } from "../../task/batch.js";
import { hasSave } from "../../task/routine.js";
import { routineOf } from "../../task/spec.js";
import { appOfRow } from "../row/params.js";
import { learns, storeLearned } from "../row/plan.js";
import type { Survey } from "./survey.js";

const OUTDATED =
  "The goal or the table's layout has changed since the model wrote its routine, so it writes a new one.";

/** The routine with which a batch begins. `row` is its first, whose app that belongs to. */
export async function findRoutine(
  store: TaskStore,
  table: Table,
  row: TableRow | undefined,
): Promise<Pick<Survey, "routine" | "note" | "beginsAlone">> {
  if (!row) return { beginsAlone: false };
  const { spec, rules } = table;
  const records = store.routines(spec.name, appOfRow(table, row));
  const latest = learns(table) ? await records.latest() : undefined;
  const learned = latest?.basis === basisOf(table) ? latest : undefined;
  const saving = (learned?.routine ?? routineOf(spec))?.parts.filter(hasSave) ?? [];
  const isRuled = spec.approve.requests.length > 0 && !rules.dryRun;
  const approvals = isRuled
    ? await Promise.all(saving.map((part) => records.approval(approvalNameOf(part)).read()))
    : [];
  return {
    routine: learned && (await storeLearned(store, learned)),
    note: latest && !learned ? OUTDATED : undefined,
    beginsAlone: (learns(table) && learned?.stage !== "kept") || approvals.includes(undefined),
  };
}
