import { z } from "zod";
import { Hash } from "../task/log.js";
import { State, Usage } from "../task/status.js";
import type { Bucket } from "./bucket.js";

const RECORD_FORMAT = 1;
export const format = z.literal(RECORD_FORMAT).default(RECORD_FORMAT);

/** A JSON value under a key of its own, as opposed to a blob that is named by its content. */
export class StoredRecord<Schema extends z.ZodType> {
  constructor(
    private readonly bucket: Bucket,
    private readonly key: string,
    private readonly schema: Schema,
  ) {}

  async read(): Promise<z.output<Schema> | undefined> {
    const bytes = await this.bucket.get(this.key);
    return bytes && this.schema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  }

  write(value: z.input<Schema>): Promise<void> {
    return this.bucket.put(this.key, Buffer.from(JSON.stringify(this.schema.parse(value))));
  }
}

const Start = z.object({
  format,
  origin: Hash,
  at: z.iso.datetime(),
  /** The task is a row, and this batch has the blobs of its `files`. */
  batch: z.string().optional(),
  /** The workflow run that began the task. */
  run: z.string().optional(),
});
const Outcome = z.object({ format, head: Hash, state: State, at: z.iso.datetime() });
const Notify = z.object({ format, url: z.string() });
const Receipt = z.object({ format, usage: Usage, entries: z.array(z.string()) });

/** The records by which a task's log is found without Temporal. */
export class Records {
  /** Keeps the id taken after Temporal has forgotten the workflow. */
  readonly start: StoredRecord<typeof Start>;
  readonly outcome: StoredRecord<typeof Outcome>;
  readonly notify: StoredRecord<typeof Notify>;

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
  ) {
    this.start = new StoredRecord(bucket, `${prefix}start.json`, Start);
    this.outcome = new StoredRecord(bucket, `${prefix}outcome.json`, Outcome);
    this.notify = new StoredRecord(bucket, `${prefix}notify.json`, Notify);
  }

  /**
   * The model replies that an activity has paid for, so that a retry neither pays for them again nor omits their cost.
   */
  receipt(activity: string): StoredRecord<typeof Receipt> {
    return new StoredRecord(this.bucket, `${this.prefix}receipts/${activity}.json`, Receipt);
  }
}
