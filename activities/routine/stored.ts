import { LRUCache } from "lru-cache";
import sharp from "sharp";
import { Refusal } from "../../routines/refusal.js";
import type { Load } from "../../routines/steps.js";
import { Tampered } from "../../store/blobs.js";
import { format } from "../../store/records.js";
import type { Shelved } from "../../store/shelf.js";
import type { Store } from "../../store/store.js";
import type { Hash, RoutineRef } from "../../task/log.js";
import { type Cue, type Example, Routine } from "../../task/routine.js";
import type { Pixels } from "../../task/screen.js";

const DELETED = "a task that it was learned from has been deleted";

const StoredRoutine = Routine.extend({ format });

/** Decoding a cue would take longer than comparing it. They are let go soon after the last row. */
const decoded = new LRUCache<Hash, Pixels>({
  maxSize: 64 * 2 ** 20,
  sizeCalculation: ({ pixels }) => pixels.length,
  ttl: 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

export function imagesIn(store: Store): Load {
  return async ({ task, image }) => {
    const known = decoded.get(image);
    if (known) return known;
    const { data, info } = await sharp(await blobOf(store, task, image))
      .raw()
      .toBuffer({ resolveWithObject: true });
    const pixels = { width: info.width, height: info.height, pixels: data };
    decoded.set(image, pixels);
    return pixels;
  };
}

export async function putRoutine(store: Store, task: string, routine: Routine): Promise<RoutineRef> {
  return { task, id: await store(task).blobs.put(Buffer.from(JSON.stringify(StoredRoutine.parse(routine)))) };
}

export async function getRoutine(store: Store, { task, id }: RoutineRef): Promise<Routine> {
  return StoredRoutine.parse(JSON.parse(new TextDecoder().decode(await blobOf(store, task, id))));
}

/** Throws `Refusal` once a task that it comes from has been deleted, though a cache may still have it. */
export async function wholeRoutine(store: Store, shelved: Shelved): Promise<Routine> {
  const routine = await getRoutine(store, shelved);
  if (!(await areStored(store, [...shelved.from, ...homesOf(routine.steps)]))) throw new Refusal(DELETED);
  return routine;
}

/** Undefined where the task has none, or one with a screen of a task that has been deleted. */
export async function wholeExample(store: Store, task: string): Promise<Example | undefined> {
  const example = await store(task).records.example.read();
  return example && (await areStored(store, homesOf([...example.signIn, ...example.moves])))
    ? example
    : undefined;
}

function homesOf(steps: { cue?: Cue | undefined }[]): string[] {
  return steps.flatMap(({ cue }) => cue?.task ?? []);
}

async function areStored(store: Store, tasks: string[]): Promise<boolean> {
  return (await Promise.all([...new Set(tasks)].map((task) => store(task).records.start.read()))).every(
    Boolean,
  );
}

function blobOf(store: Store, task: string, hash: Hash): Promise<Uint8Array> {
  return store(task)
    .blobs.get(hash)
    .catch((error: unknown) => {
      throw error instanceof Tampered ? new Refusal(DELETED) : error;
    });
}
