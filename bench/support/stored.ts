// Long tasks, long lists and finished batches, written to the store and to Temporal in seconds rather than run.
import { randomBytes } from "node:crypto";
import type { Client } from "@temporalio/client";
import pMap from "p-map";
import type { Task } from "../../client/index.js";
import type { Services } from "../../settings/settings.js";
import { AT_ONCE } from "../../store/batches.js";
import { openBucket } from "../../store/bucket.js";
import { Cipher } from "../../store/cipher.js";
import { withKey } from "../../store/keyed-bucket.js";
import { LogWriter } from "../../store/log-writer.js";
import { createStore, type Store, type TaskStore } from "../../store/store.js";
import { CHUNK_ROWS, RowResult } from "../../task/batch.js";
import { type Event, type EventOf, imagesOf } from "../../task/log.js";
import { addListed } from "../../test/console/listed.js";

const TURNS_A_SESSION = 50;

export async function withStore(services: Services, use: (store: Store) => Promise<void>): Promise<void> {
  const cipher = services.encryptionKey ? new Cipher(services.encryptionKey) : undefined;
  const bucket = withKey(openBucket(services.store), cipher, async () => {});
  await use(createStore(bucket));
  bucket.close();
}

/** Stores an ended task whose turns are those of `model` over and over, each with screenshots of its own. */
export async function storeLongTask(store: TaskStore, id: string, model: Task, turns: number): Promise<void> {
  const events = (await model.log()).map(({ event }) => event);
  const all = <Kind extends Event["kind"]>(kind: Kind) =>
    events.filter((event) => event.kind === kind) as EventOf<Kind>[];
  const log = LogWriter.begin(store, id, all("task")[0]!);
  async function add(original: Event) {
    const event = structuredClone(original);
    // A viewer ignores what follows the end of an image.
    for (const image of imagesOf(event))
      image.hash = log.addBlob(Buffer.concat([await model.file(image), randomBytes(8)]));
    log.add(event);
  }

  const replies = all("reply").slice(0, -1);
  for (let turn = 0; turn < turns; turn++) {
    if (turn % TURNS_A_SESSION === 0) {
      await log.commit();
      await add({ ...all("session")[0]!, number: 1 + turn / TURNS_A_SESSION });
    }
    const reply = replies[turn % replies.length]!;
    // Claude's replies carry thinking and its signature, which the scripted model's keep short.
    const thinking = { type: "thinking", thinking: "", signature: randomBytes(1500).toString("base64") };
    await add({ ...reply, turn: turn + 1, content: [thinking, ...reply.content] });
    await add(all("results").find(({ results }) => results[0]!.call === reply.calls[0]!.id)!);
  }
  const end = all("end")[0]!;
  await add({ ...end, status: { ...end.status, id, turns, sessions: Math.ceil(turns / TURNS_A_SESSION) } });
  const { origin, head } = await log.commit();
  const at = new Date().toISOString();
  await Promise.all([
    store.records.start.write({ origin, at }),
    store.records.outcome.write({ head, state: "succeeded", at }),
  ]);
}

/** Gives the rows of an ended batch results, and every tenth a receipt of 20 kB. The last 50 were never reached. */
export async function storeResults(store: Store, id: string, rows: number): Promise<void> {
  async function resultOf(index: number) {
    const task = `row:${id}:${index}:1`;
    const files = [];
    if (index % 10 === 0) {
      const hash = await store(task).blobs.put(randomBytes(20_000));
      await store(task).records.start.write({ origin: hash, at: new Date().toISOString(), batch: id });
      files.push({ path: "receipt.pdf", hash, bytes: 20_000 });
    }
    return RowResult.parse({ state: "succeeded", by: "routine", task, files });
  }
  const results = await pMap(Array(rows - 50).keys(), resultOf, AT_ONCE);
  const { batch } = store(id);
  const last = Math.floor(results.length / CHUNK_ROWS);
  for (let chunk = 0; chunk < last; chunk++) await batch.pack([[chunk, results.splice(0, CHUNK_ROWS)]]);
  await batch.pack([[last, Array(rows - last * CHUNK_ROWS).fill(null)]]);
  await pMap(results, (result, at) => batch.result(last * CHUNK_ROWS + at).write(result), AT_ONCE);
}

/** Gives each row of a batch a result. */
export async function storeFailures(
  { batch }: TaskStore,
  rows: number,
  hasFailed: (index: number, rows: number) => boolean,
): Promise<void> {
  const results = Array.from({ length: rows }, (_, index) =>
    RowResult.parse({
      state: hasFailed(index, rows) ? "failed" : "succeeded",
      task: `row:stored-${index}.1`,
    }),
  );
  for (let chunk = 0; results.length > 0; chunk++) await batch.pack([[chunk, results.splice(0, CHUNK_ROWS)]]);
}

/** Of every 30 of these tasks, one waits, one runs and the rest have ended. */
export async function addToList(temporal: Client, prefix: string, tasks: number): Promise<void> {
  const stateOf = (index: number) => (["waiting", "running"] as const)[index % 30] ?? "failed";
  await pMap(Array(tasks).keys(), (index) => addListed(temporal, prefix + index, stateOf(index)), AT_ONCE);
}
