import pMap from "p-map";
import { z } from "zod";
import { Fingerprint } from "../tables/fingerprints.js";
import { Hash } from "../task/log.js";
import { END_STATES } from "../task/status.js";
import { AT_ONCE } from "./batches.js";
import { hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** A row's state in one app, across all batches. It holds no cell's text. */
export const AppRecord = z.object({
  /** `begun`: the row's task is running, or died before it recorded an outcome. */
  state: z.enum(["begun", "unknown", "partial", ...END_STATES]),
  attempt: z.int(),
  /** The batch that has the row's result, until that batch is deleted. */
  batch: z.string(),
  index: z.int(),
  /** The hash of each value. */
  values: z.record(z.string(), Hash),
  /** The working copy that it changed. */
  copy: z.string().optional(),
  /** See `RowMemory`. */
  done: z.array(z.string()),
  inDoubt: z.array(z.string()),
});
export type AppRecord = z.infer<typeof AppRecord>;

/** The app of a record whose app is not known. Such a record applies to every app. */
export const ANY_APP = "*";

/** Only the row's own task writes it. `attempt` is that of its latest task, in whichever app. */
const RowRecord = z.object({ format: z.literal(2), attempt: z.int(), apps: z.record(z.string(), AppRecord) });
export type RowRecord = z.infer<typeof RowRecord>;

const Fingerprints = z.object({ format, rows: z.array(Fingerprint) });
const Shapes = z.object({ format, shapes: z.array(z.string()) });

/** The records under `tables/`. They outlive their batch, so that no later batch enters a row again. */
export class RowRecords {
  constructor(
    private readonly bucket: Bucket,
    /** Brings a record of an earlier format up to date. */
    private readonly migrate: (record: unknown) => Promise<unknown>,
  ) {}

  /** The ids of all rows that have a record. */
  async ids(): Promise<Set<string>> {
    return new Set(
      (await this.bucket.list("tables/rows/")).map((name) => decodeURIComponent(name).replace(/\.json$/, "")),
    );
  }

  async read(id: string, app: string): Promise<{ attempt: number; record: AppRecord | undefined }> {
    const { attempt, apps } = await this.whole(id);
    const own = new Map(Object.entries(apps));
    return { attempt, record: own.get(app) ?? own.get(ANY_APP) };
  }

  /** Without a `record`, only the attempt is noted. */
  async write(id: string, app: string, attempt: number, record?: AppRecord): Promise<void> {
    const { apps } = await this.whole(id);
    const next: RowRecord = { format: 2, attempt, apps: record ? { ...apps, [app]: record } : apps };
    await this.stored(id).write(RowRecord.parse(next));
  }

  /** The fingerprints of all rows that any batch has set out to enter in an app. */
  async fingerprints(app: string): Promise<Fingerprint[]> {
    const folder = `tables/fingerprints/${hashOf(app)}/`;
    const read = (name: string) => new StoredRecord(this.bucket, folder + name, Fingerprints).read();
    return (await pMap(await this.bucket.list(folder), read, AT_ONCE)).flatMap(
      (record) => record?.rows ?? [],
    );
  }

  /** The object is named by its content's hash, so running a table again adds nothing. */
  addFingerprints(app: string, rows: Fingerprint[]): Promise<void> {
    const key = `tables/fingerprints/${hashOf(app)}/${hashOf(JSON.stringify(rows))}.json`;
    return new StoredRecord(this.bucket, key, Fingerprints).write({ rows });
  }

  /** The shapes of the requests that a task's forms have made before their saves, in rows that were then found. */
  shapes(name: string, app: string): StoredRecord<typeof Shapes> {
    return new StoredRecord(this.bucket, `tables/shapes/${hashOf(JSON.stringify([name, app]))}.json`, Shapes);
  }

  private async whole(id: string): Promise<RowRecord> {
    const stored = await this.stored(id).read();
    return stored === undefined
      ? { format: 2, attempt: 0, apps: {} }
      : RowRecord.parse(await this.migrate(stored));
  }

  private stored(id: string) {
    return new StoredRecord(this.bucket, `tables/rows/${encodeURIComponent(id)}.json`, z.unknown());
  }
}
