import { createHash } from "node:crypto";
import type { LRUCache } from "lru-cache";
import type { Hash } from "../task/log.js";
import type { Bucket } from "./bucket.js";

/** A blob is missing, or is not what its name says. */
export class Tampered extends Error {
  override name = "Tampered";
}

export function hashOf(bytes: Uint8Array | string): Hash {
  return createHash("sha256").update(bytes).digest("hex");
}

export async function getVerified(bucket: Bucket, prefix: string, hash: Hash): Promise<Uint8Array> {
  const bytes = await bucket.get(prefix + hash);
  if (!bytes) throw new Tampered(`${prefix}${hash} is missing from the store.`);
  if (hashOf(bytes) !== hash) throw new Tampered(`${prefix}${hash} was changed after it was stored.`);
  return bytes;
}

/** A task's screenshots and files, each named by its SHA-256. */
export class Blobs {
  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly cache: LRUCache<string, Uint8Array>,
    /** Where to look for one that is not here. */
    private readonly lender?: () => Promise<Blobs | undefined>,
  ) {}

  async put(bytes: Uint8Array, hash = hashOf(bytes)): Promise<Hash> {
    await this.bucket.put(this.prefix + hash, bytes);
    this.remember(hash, bytes);
    return hash;
  }

  /** With `fresh`, the store is asked, since another process may have deleted what this one remembers. */
  async get(hash: Hash, { fresh = false } = {}): Promise<Uint8Array> {
    try {
      const remembered = fresh ? undefined : this.cache.get(this.prefix + hash);
      return remembered ?? this.remember(hash, await getVerified(this.bucket, this.prefix, hash));
    } catch (error) {
      const lender = error instanceof Tampered && (await this.lender?.());
      if (!lender) throw error;
      return lender.get(hash, { fresh });
    }
  }

  private remember(hash: Hash, bytes: Uint8Array): Uint8Array {
    this.cache.set(this.prefix + hash, bytes, { size: bytes.length + 200 });
    return bytes;
  }
}
