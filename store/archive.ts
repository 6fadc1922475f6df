import type { Problem } from "../task/audit.js";
import type { Hash } from "../task/log.js";
import { spoolVerified, Tampered } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import type { Spool } from "./spool.js";

type Folder = "log" | "packs" | "blobs";

/** A task's objects for an audit. They are read past every cache, and a fault is returned instead of thrown. */
export class Archive {
  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
  ) {}

  names(folder: Folder): Promise<string[]> {
    return this.bucket.list(`${this.prefix}${folder}/`);
  }

  /** The bytes are not checked against their name. */
  get(folder: Folder, name: Hash): Promise<Uint8Array | Problem["fault"]> {
    return orFault(this.bucket.get(`${this.prefix}${folder}/${name}`));
  }

  /** A verified copy of a blob, which the caller must close. A large one takes space in `spoolFolder`. */
  openBlob(hash: Hash, spoolFolder: string): Promise<Spool | Problem["fault"]> {
    return orFault(spoolVerified(this.bucket, `${this.prefix}blobs/`, hash, spoolFolder));
  }
}

async function orFault<T>(reading: Promise<T | undefined>): Promise<T | Problem["fault"]> {
  try {
    return (await reading) ?? "missing";
  } catch (error) {
    if (error instanceof Tampered) return "changed";
    throw error;
  }
}
