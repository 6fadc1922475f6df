import { z } from "zod";
import { specOfRow } from "../task/batch.js";
import { appOf, fillSpec } from "../task/template.js";
import type { BatchStore } from "./batches.js";
import type { Entries } from "./entries.js";
import type { Records } from "./records.js";
import { ANY_APP, AppRecord, type RowRecord } from "./rows.js";

type StoreOf = (task: string) => { records: Records; entries: Entries; batch: BatchStore };

const RowRecordV1 = AppRecord.omit({ done: true, inDoubt: true }).extend({
  format: z.literal(1).default(1),
});

/**
 * A row's record of format 1 names neither its app nor its parts. The app is that of its batch's table, unless the
 * batch has been deleted. It is stored in the new format when its row is next run.
 */
export async function migrateRowRecord(store: StoreOf, stored: unknown): Promise<unknown> {
  const first = RowRecordV1.safeParse(stored).data;
  if (!first) return stored;
  const { format: _, ...record } = first;
  // No part has an empty name, so it stands for all parts.
  const inDoubt = record.state === "begun" || record.state === "unknown" ? [""] : [];
  const app = await appOfRow(store, record.batch, record.index);
  return {
    format: 2,
    attempt: record.attempt,
    apps: { [app]: { ...record, done: [], inDoubt } },
  } satisfies RowRecord;
}

async function appOfRow(store: StoreOf, id: string, index: number): Promise<string> {
  const { records, entries, batch } = store(id);
  const start = await records.start.read();
  const origin = start && (await entries.get(start.origin)).event;
  if (origin?.kind !== "task" || !origin.table) return ANY_APP;
  const table = await batch.table(origin.table);
  // A task that named no host may name one now, in its routine.
  return appOf(fillSpec(specOfRow(table, await batch.row(table, index)))) || ANY_APP;
}
