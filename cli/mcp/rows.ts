// What an agent gets to see of a batch's rows. Cells count as untrusted, since a table may be anybody's work.
import { z } from "zod";
import type { Batch, Deskhand, Task } from "../../client/client.js";
import type { Row } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { RowOutcome } from "../../task/status.js";
import { PAGE_LENGTH, UNTRUSTED } from "./reading.js";

const PAGE_ROWS = 100;

export const RowState = z.enum([...RowOutcome.options, "running", "waiting", "paused"]);

const RowReport = z.object({
  row: z.int().describe("The number that a spreadsheet shows"),
  state: RowState,
  by: z.enum(["model", "routine"]).nullable(),
  usd: z.number(),
  untrusted: z.object({
    key: z.string(),
    values: z.record(z.string(), z.string()),
    reason: z.string().nullable(),
    output: z.unknown(),
    files: z.array(z.string()),
  }),
});

export const RowsPage = z.object({
  nextOffset: z.int().nullable(),
  warning: z.string(),
  rows: z.array(RowReport),
});

export async function pageOfRows(
  batch: Batch,
  offset: number,
  state?: Row["state"],
): Promise<z.infer<typeof RowsPage>> {
  const rows: z.infer<typeof RowReport>[] = [];
  let length = 0;
  for await (const row of batch.rows(offset, state)) {
    const report = reportOfRow(row);
    length += JSON.stringify(report).length;
    if (rows.length === PAGE_ROWS || (rows.length > 0 && length > PAGE_LENGTH))
      return { nextOffset: offset + rows.length, warning: UNTRUSTED, rows };
    rows.push(report);
  }
  return { nextOffset: null, warning: UNTRUSTED, rows };
}

function reportOfRow({
  row,
  state,
  by,
  usd,
  key,
  values,
  reason,
  output,
  files,
}: Row): z.infer<typeof RowReport> {
  // read_file takes the row's number, so a file is named without the row's folder.
  const paths = files.map((path) => path.replace(/^rows\/[^/]+\//, ""));
  return { row, state, by, usd, untrusted: { key, values, reason, output, files: paths } };
}

/** The task in which this batch runs or ran a row. A skipped row names another batch's task, which is not the agent's to read. */
export async function taskOfRow(deskhand: Deskhand, batch: Batch, number: number): Promise<Task> {
  const active = (await batch.status()).batch?.active.find(({ row }) => row === number);
  if (active) return deskhand.task(active.task);
  for await (const { row, task: id } of batch.rows()) {
    if (row !== number) continue;
    const task = id === null ? undefined : deskhand.task(id);
    if (task && (await task.status()).row?.batch === batch.id) return task;
    throw new InputError(`This batch has not run row ${number}.`);
  }
  throw new InputError(`The batch has no row ${number}. list_rows gives their numbers.`);
}
