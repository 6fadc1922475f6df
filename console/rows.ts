import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Batch } from "../client/client.js";
import type { Row } from "../task/batch.js";
import { RowOutcome } from "../task/status.js";

const PAGE_ROWS = 100;

export const RowsQuery = z.object({
  page: z.coerce.number().int().min(0).default(0),
  state: z.enum([...RowOutcome.options, "running", "waiting", "paused"]).optional(),
});

export interface RowsPage {
  rows: Row[];
  hasMore: boolean;
}

export async function pageOfRows(
  batch: Batch,
  { page, state }: z.infer<typeof RowsQuery>,
): Promise<RowsPage> {
  const rows: Row[] = [];
  for await (const row of batch.rows(page * PAGE_ROWS, state)) {
    if (rows.length === PAGE_ROWS) return { rows, hasMore: true };
    rows.push(row);
  }
  return { rows, hasMore: false };
}

/** The results so far. They are read whole before the response begins, so a failure cannot yield a truncated file. */
export function resultsFile(batch: Batch): Promise<Uint8Array> {
  return buffer(batch.results());
}
