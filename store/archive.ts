import type { Problem } from "../task/audit.js";
import type { Hash } from "../task/log.js";
import { Tampered } from "./blobs.js";
import type { Bucket } from "./bucket.js";

type Folder = "log" | "packs" | "blobs";

/** A task's objects as they lie in the bucket, past every cache and unchecked, for an audit to judge. */
export class Archive {
  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
  ) {}

  names(folder: Folder): Promise<string[]> {
    return this.bucket.list(`${this.prefix}${folder}/`);
  }

  /** An encrypted object that does not open was changed. */
  async get(folder: Folder, name: Hash): Promise<Uint8Array | Problem["fault"]> {
    try {
      return (await this.bucket.get(`${this.prefix}${folder}/${name}`)) ?? "missing";
    } catch (error) {
      if (error instanceof Tampered) return "changed";
      throw error;
    }
  }
}
