import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Batch } from "../client/client.js";
import type { Row } from "../task/batch.js";

const PAGE_ROWS = 100;

/** A rare state in a table of 100,000 rows must not keep a page waiting. Its search goes on at `next`. */
const MAX_SEARCHED = 5000;

export const RowsQuery = z.object({
  offset: z.coerce.number().int().min(0).default(0),
  state: z.string().optional(),
});

export interface RowsPage {
  rows: Row[];
  /** The offset of the next page. */
  next?: number;
}

export async function pageOfRows(
  batch: Batch,
  { offset, state }: z.infer<typeof RowsQuery>,
): Promise<RowsPage> {
  const rows: Row[] = [];
  let index = offset;
  for await (const row of batch.rows(offset)) {
    const matches = !state || row.state === state;
    if ((matches && rows.length === PAGE_ROWS) || index === offset + MAX_SEARCHED)
      return { rows, next: index };
    if (matches) rows.push(row);
    index++;
  }
  return { rows };
}

/** The results as they stand. They are gathered first, so that a failure cannot pass for the end of the table. */
export function resultsFile(batch: Batch): Promise<Uint8Array> {
  return buffer(batch.results());
}
