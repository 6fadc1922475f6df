import pMap from "p-map";
import { z } from "zod";
import { AT_ONCE } from "../../store/batches.js";
import { type BatchRules, describeTally, initialTally } from "../../task/batch.js";
import { Hash } from "../../task/log.js";
import { addUsage, initialStatus, Status, type Tally } from "../../task/status.js";
import { type History, readHistory } from "./history.js";
import { placeIn, sealedStatus } from "./log.js";
import { endRow } from "./row.js";
import { oldRun, terminate, type Upgrader } from "./upgrader.js";

const Given = z.object({ table: Hash });
const Continued = z.object({
  continued: z.object({ tally: Given, status: Status, copy: z.string().optional() }),
});

/** Ends a batch and its rows, as one that has failed. Its lock ends with it. */
export async function endBatch(upgrader: Upgrader, id: string): Promise<void> {
  const { client, store } = upgrader;
  const run = await oldRun(client, id);
  if (!run || run.closeTime) return;
  const history = await readHistory(client, run);
  const rows = new Set(history.children.filter(({ type }) => type === "task").map((child) => child.id));
  await pMap(rows, (row) => endRow(upgrader, row), AT_ONCE);
  if (!(await sealedStatus(store, id))) await seal(upgrader, id, history, rows);
  // Whoever waits for the batch, such as its schedule, finds its outcome in the store by then.
  await terminate(client, run);
}

async function seal(upgrader: Upgrader, id: string, history: History, rows: Set<string>): Promise<void> {
  const { store } = upgrader;
  const earlier = Continued.safeParse(history.input).data?.continued;
  const { table: hash } = earlier?.tally ?? Given.parse(history.input);
  const chosen = history.activities.find(({ name }) => name === "chooseCopy")?.result;
  const ref = { batch: id, table: hash, copy: earlier?.copy ?? z.string().catch(id).parse(chosen) };
  const table = await store(id).batch.table(hash);

  const empty = initialTally({ table: hash, total: table.total });
  const tally: Tally = { ...empty, ended: { ...empty.ended, ...(await upgrader.sweep(ref)) } };
  for (const chunk of table.chunks.keys())
    tally.replayed += (await store(id).batch.results(chunk)).filter((row) => row?.by === "routine").length;

  let { usage, turns } = earlier?.status ?? initialStatus(id);
  for (const row of rows) {
    // Another batch may have got to the row first.
    const own = (await store(row).records.start.read())?.batch === id && (await sealedStatus(store, row));
    if (own) [usage, turns] = [addUsage(usage, own.usage), turns + own.turns];
  }

  let at = placeIn(history) ?? { cursor: (await upgrader.beginBatch(id, hash)).cursor, backlog: [] };
  if (table.files.length > 0) at = { cursor: (await upgrader.keepFiles(at, ref)).cursor, backlog: [] };
  await upgrader.end(at, {
    ...initialStatus(id),
    // Temporal's lists count a terminated workflow as failed.
    state: "failed",
    reason: `Deskhand was upgraded while the batch was open. ${howToGoOn(table.rules)}`,
    summary: describeTally(tally),
    sessions: 0,
    turns,
    usage,
    batch: tally,
  });
}

function howToGoOn({ again, redo }: BatchRules): string {
  return again || redo.length > 0
    ? "With --again or --redo, the same command would repeat the rows that are done. Give --redo only the keys of those that are left."
    : "The same command continues it (with a new --id, if it had one), and enters no row twice.";
}
