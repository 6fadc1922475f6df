import { LRUCache } from "lru-cache";
import sharp from "sharp";
import type { Load } from "../../routines/steps.js";
import { format } from "../../store/records.js";
import type { Shelved } from "../../store/shelf.js";
import type { Store } from "../../store/store.js";
import type { Hash, RoutineRef } from "../../task/log.js";
import { type Cue, type Example, Routine } from "../../task/routine.js";
import type { Pixels } from "../../task/screen.js";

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
    const { data, info } = await sharp(await store(task).blobs.get(image))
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
  return StoredRoutine.parse(JSON.parse(new TextDecoder().decode(await store(task).blobs.get(id))));
}

/** Undefined once a task that it comes from has been deleted. */
export async function wholeRoutine(store: Store, shelved: Shelved): Promise<Routine | undefined> {
  if (!(await areStored(store, shelved.from))) return undefined;
  const routine = await getRoutine(store, shelved);
  const others = homesOf(routine.steps).filter((task) => !shelved.from.includes(task));
  return (await areStored(store, others)) ? routine : undefined;
}

/** Undefined where the task has none, or one with a screen of a task that has been deleted. */
export async function wholeExample(store: Store, task: string): Promise<Example | undefined> {
  const example = await store(task).records.example.read();
  return example && (await areStored(store, homesOf([...example.signIn, ...example.moves])))
    ? example
    : undefined;
}

function homesOf(steps: { cue?: Cue | undefined }[]): string[] {
  return [...new Set(steps.flatMap(({ cue }) => cue?.task ?? []))];
}

async function areStored(store: Store, tasks: string[]): Promise<boolean> {
  return (await Promise.all(tasks.map((task) => store(task).records.start.read()))).every(Boolean);
}
