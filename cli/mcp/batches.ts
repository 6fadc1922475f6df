import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Batch, BatchOptions, Deskhand } from "../../client/client.js";
import { preflightBatch } from "../../client/preflight.js";
import type { Catalog } from "../../conversation/catalog.js";
import type { CheckedTable } from "../../tables/read.js";
import { type Row, Table } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { hasEnded } from "../../task/status.js";
import { checkRow, checkSharedInputs } from "./inputs.js";
import { checkLimits } from "./limits.js";
import { keyInUse, type StartRequest, statusIfKnown } from "./start.js";

/** Stands for the agent in a batch's log. */
const SENDER = "MCP agent";

interface BatchRequest extends StartRequest {
  /** The path of the table. */
  table: string;
  /** The agent's choices. None of them enters a row twice, or takes more desktops or money. */
  options: Pick<BatchOptions, "sheet" | "encoding" | "limit" | "dryRun" | "retryFailed">;
}

/** Starts a batch unless its key has been used. A key that was used for other work is an error. */
export async function startBatchOnce(
  deskhand: Deskhand,
  catalog: Catalog,
  request: BatchRequest,
): Promise<Batch> {
  const { prefix, key, spec, inputs, table, limits } = request;
  checkSharedInputs(spec, inputs);
  const options = { ...request.options, inputs, usd: limits.batchUsd ?? spec.limits.usd };
  const batch = deskhand.batch(prefix + key);
  const earlier = await statusIfKnown(batch);
  if (!earlier) {
    await checkLimits(deskhand, prefix, limits);
    return deskhand.startBatch(spec, table, {
      ...options,
      id: batch.id,
      checkRow: (row, values) => checkRow(spec, row, values),
    });
  }
  if (!earlier.batch) throw keyInUse(request, "is a single task");
  if (!(await isSameWork(batch, earlier.batch.table, await preflightBatch(spec, table, options, catalog))))
    throw keyInUse(request, "has another goal, other rows or other options");
  return batch;
}

async function isSameWork(batch: Batch, hash: string, wanted: CheckedTable): Promise<boolean> {
  const stored = Table.parse(JSON.parse(new TextDecoder().decode(await batch.file({ hash }))));
  const settingsOf = ({ spec, rules }: Pick<Table, "spec" | "rules">) => [
    [spec.name, spec.goal, spec.inputs],
    [rules.limit, rules.dryRun, rules.retryFailed],
  ];
  if (stored.total !== wanted.rows.length || !isDeepStrictEqual(settingsOf(stored), settingsOf(wanted)))
    return false;
  const cellsOf = (row: Pick<Row, "values" | "lines"> | undefined) =>
    JSON.stringify([row?.values, row?.lines]);
  let index = 0;
  for await (const row of batch.rows()) if (cellsOf(row) !== cellsOf(wanted.rows[index++])) return false;
  return true;
}

/** Gives `use` the text as a file. It is alone in its folder, so that its cells can name no other file. */
export async function withCsvFile<T>(text: string, use: (path: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "deskhand-mcp-"));
  const path = join(folder, "table.csv");
  try {
    await writeFile(path, text);
    return await use(path);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message.replaceAll(path, "csv")) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Does nothing to a batch that has ended, so that the call can be repeated. */
export async function cancelBatch(deskhand: Deskhand, batch: Batch): Promise<void> {
  const status = await batch.status();
  if (!status.batch) throw new InputError(`${batch.id} is a single task, which only a person can cancel.`);
  if (hasEnded(status.state) || status.stop?.kind === "cancel") return;
  const rows = await Promise.all(status.batch.active.map(({ task }) => statusIfKnown(deskhand.task(task))));
  if ([status, ...rows].some((each) => each?.stop && each.stop.kind !== "cancel"))
    throw new InputError(
      "A person has paused this batch or one of its rows, so only a person can cancel it.",
    );
  await batch.cancel({ by: SENDER });
}
