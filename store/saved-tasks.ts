import pMap from "p-map";
import { z } from "zod";
import { Spec } from "../task/spec.js";
import { AT_ONCE } from "./batches.js";
import { hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

const PREFIX = "saved/";

const Saved = z.object({ format, task: Spec.extend({ name: z.string() }) });
export type SavedTask = z.output<typeof Saved>["task"];

/** Task files that are kept under their names. */
export class SavedTaskRecords {
  constructor(private readonly bucket: Bucket) {}

  async all(): Promise<SavedTask[]> {
    const saved = await pMap(await this.bucket.list(PREFIX), (key) => this.record(key).read(), AT_ONCE);
    return saved.flatMap((each) => each?.task ?? []).sort((a, b) => a.name.localeCompare(b.name));
  }

  async get(name: string): Promise<SavedTask | undefined> {
    return (await this.record(keyOf(name)).read())?.task;
  }

  put(task: SavedTask): Promise<void> {
    return this.record(keyOf(task.name)).write({ task });
  }

  remove(name: string): Promise<void> {
    return this.bucket.deletePrefix(PREFIX + keyOf(name));
  }

  private record(key: string) {
    return new StoredRecord(this.bucket, PREFIX + key, Saved);
  }
}

const keyOf = (name: string) => `${hashOf(name)}.json`;
