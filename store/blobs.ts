import { createHash } from "node:crypto";
import type { LRUCache } from "lru-cache";
import type { Hash } from "../task/log.js";
import type { Bucket } from "./bucket.js";
import { type Chunks, Spool } from "./spool.js";

/** A stored object is missing, or does not match its hash. */
export class Tampered extends Error {
  override name = "Tampered";
}

export const changed = (key: string) => new Tampered(`${key} was changed after it was stored.`);
const missing = (key: string) => new Tampered(`${key} is missing from the store.`);

export function hashOf(bytes: Uint8Array | string): Hash {
  return createHash("sha256").update(bytes).digest("hex");
}

export async function getVerified(bucket: Bucket, prefix: string, hash: Hash): Promise<Uint8Array> {
  const bytes = await bucket.get(prefix + hash);
  if (!bytes) throw missing(prefix + hash);
  if (hashOf(bytes) !== hash) throw changed(prefix + hash);
  return bytes;
}

/** Like `getVerified`, for an object of any size. Undefined where it is missing. The caller must close the spool. */
export async function spoolVerified(
  bucket: Bucket,
  prefix: string,
  hash: Hash,
  folder?: string,
): Promise<Spool | undefined> {
  const stream = await bucket.getStream(prefix + hash);
  const spool = stream && (await Spool.from(stream, folder));
  if (!spool || spool.hash === hash) return spool;
  await spool.close();
  throw changed(prefix + hash);
}

/** A task's screenshots and files, each named by its SHA-256. */
export class Blobs {
  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly cache: LRUCache<string, Uint8Array>,
    /** If the task is a row, a blob that it lacks is looked for among its batch's. */
    private readonly blobsOfBatch?: () => Promise<Blobs | undefined>,
  ) {}

  async put(bytes: Uint8Array, hash = hashOf(bytes)): Promise<Hash> {
    await this.bucket.put(this.prefix + hash, bytes);
    this.remember(hash, bytes);
    return hash;
  }

  /** Stores a file of any size. The upload is skipped if its hash is among `stored`. */
  async putStream(source: Chunks, stored?: Set<Hash>): Promise<{ hash: Hash; bytes: number }> {
    const spool = await Spool.from(source);
    try {
      if (!stored?.has(spool.hash)) await this.putSpool(spool);
      return { hash: spool.hash, bytes: spool.bytes };
    } finally {
      await spool.close();
    }
  }

  async copyFrom(other: Blobs, hash: Hash): Promise<void> {
    const spool = await other.open(hash);
    await this.putSpool(spool).finally(() => spool.close());
  }

  /** With `fresh`, the cache is bypassed, since another process may have deleted the blob. */
  get(hash: Hash, { fresh = false } = {}): Promise<Uint8Array> {
    return this.hereOrInBatch(async (blobs) => {
      const { bucket, prefix, cache } = blobs;
      const cached = fresh ? undefined : cache.get(prefix + hash);
      return cached ?? blobs.remember(hash, await getVerified(bucket, prefix, hash));
    });
  }

  /** A verified copy of a blob of any size, which the caller must close. A large one takes space in `folder`. */
  open(hash: Hash, { fresh = false, folder }: { fresh?: boolean; folder?: string } = {}): Promise<Spool> {
    return this.hereOrInBatch(async (blobs) => {
      const { bucket, prefix, cache } = blobs;
      const cached = fresh ? undefined : cache.get(prefix + hash);
      if (cached) return Spool.of(cached, hash);
      const spool = await spoolVerified(bucket, prefix, hash, folder);
      if (!spool) throw missing(prefix + hash);
      if (spool.inMemory) blobs.remember(hash, spool.inMemory);
      return spool;
    });
  }

  /** The chunks of a blob of any size. The whole blob is verified before the first one is yielded. */
  async *read(hash: Hash): AsyncGenerator<Uint8Array> {
    const spool = await this.open(hash);
    try {
      yield* spool.read();
    } finally {
      await spool.close();
    }
  }

  private async putSpool(spool: Spool): Promise<void> {
    if (spool.inMemory) await this.put(spool.inMemory, spool.hash);
    else await this.bucket.putStream(this.prefix + spool.hash, spool);
  }

  private async hereOrInBatch<T>(read: (blobs: Blobs) => Promise<T>): Promise<T> {
    try {
      return await read(this);
    } catch (error) {
      const blobs = error instanceof Tampered && (await this.blobsOfBatch?.());
      if (!blobs) throw error;
      return read(blobs);
    }
  }

  private remember(hash: Hash, bytes: Uint8Array): Uint8Array {
    this.cache.set(this.prefix + hash, bytes, { size: bytes.length + 200 });
    return bytes;
  }
}
