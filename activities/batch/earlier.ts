// What the record of earlier batches means for a row in this one.
import { REDO_ADVICE } from "../../rows/endings.js";
import type { AppRecord } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import { changedColumns } from "../../tables/fingerprints.js";
import { type BatchRules, RowResult, type TableRow } from "../../task/batch.js";

/** Whether a person has asked for the row to be run, whatever is on record. */
export function isForced({ again, redo }: BatchRules, { key }: TableRow): boolean {
  return again || redo.includes(key);
}

/** The row's result where its record settles it. Undefined where it is to be run. */
export async function settledResult(
  store: Store,
  { rules, copy }: { rules: BatchRules; copy: string },
  row: TableRow,
  record: AppRecord | undefined,
): Promise<RowResult | undefined> {
  if (!record || isForced(rules, row)) return undefined;
  if (record.state !== "succeeded" && (record.state !== "failed" || rules.retryFailed)) return undefined;

  const earlier = await store(record.batch).batch.result(record.index).read();
  const result = (state: RowResult["state"], reason: string) =>
    RowResult.parse({ state, reason, task: `${row.id}.${record.attempt}`, output: earlier?.output });
  if (record.state === "failed")
    return result(
      "failed",
      `It failed in an earlier batch, and --retry-failed runs it again. ${earlier?.reason ?? ""}`.trim(),
    );
  const changed = changedColumns(row, record.values).map((name) => `"${name}"`);
  if (changed.length > 0) {
    const advice = "Correct that by hand, or run it again with --redo and its key.";
    return result("failed", `It was done earlier with another ${changed.join(", ")}. ${advice}`);
  }
  const elsewhere = record.copy !== undefined && record.copy !== copy;
  return result(
    "skipped",
    `It was done in an earlier batch${elsewhere ? ", in another version of the task's files" : ""}.`,
  );
}

/** The result of a row that no task of this batch has brought to an end, if its record says that anything is in the app. */
export function unfinishedResult(record: AppRecord | undefined, why: string): RowResult | undefined {
  if (record?.inDoubt.length)
    return RowResult.parse({ state: "unknown", reason: `${why} It may have been entered. ${REDO_ADVICE}` });
  if (record?.state === "succeeded")
    return RowResult.parse({ state: "skipped", reason: `${why} It was done earlier.` });
  return record?.done.length ? RowResult.parse({ state: "partial", reason: why }) : undefined;
}
