import { changed } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { type Cipher, isSealed, peekSealed } from "./cipher.js";
import { requireKey, requirePlain } from "./key-check.js";

export interface KeyedBucket extends Bucket {
  /** Reads the store again, and throws `WrongKey` unless it is encrypted with this process's key, or both have none. */
  checkKey(): Promise<void>;
}

/** Wraps a bucket so that it encrypts if there is a key, and refuses to read or write with the wrong key. */
export function withKey(
  bucket: Bucket,
  cipher: Cipher | undefined,
  consent: () => Promise<void>,
): KeyedBucket {
  return cipher ? encrypted(bucket, cipher, consent) : plain(bucket);
}

function plain(bucket: Bucket): KeyedBucket {
  const checkKey = () => requirePlain(bucket);
  const checked = cacheSuccess(checkKey);
  return {
    checkKey,
    put: (key, bytes) => checked().then(() => bucket.put(key, bytes)),
    async get(key) {
      const bytes = await bucket.get(key);
      // Encryption may have been turned on since this process started. An object whose name is now encrypted must not
      // be reported as missing.
      if (!bytes || isSealed(bytes)) await checkKey();
      return bytes;
    },
    putStream: (key, content) => checked().then(() => bucket.putStream(key, content)),
    async getStream(key) {
      const stream = await bucket.getStream(key);
      const found = stream && (await peekSealed(stream));
      if (!found || found.isSealed) await checkKey();
      return found?.chunks;
    },
    list: (prefix) => checkKey().then(() => bucket.list(prefix)),
    deletePrefix: (prefix) => checkKey().then(() => bucket.deletePrefix(prefix)),
    close: () => bucket.close(),
  };
}

/**
 * Plain objects are accepted only in a store that had some before it was encrypted. Otherwise someone without the key
 * could plant one.
 */
function encrypted(bucket: Bucket, cipher: Cipher, consent: () => Promise<void>): KeyedBucket {
  const check = () => requireKey(bucket, cipher, consent);
  const mark = cacheSuccess(check);

  async function storedPaths(path: string): Promise<string[]> {
    const { hadPlain } = await mark();
    return [...new Set([cipher.encryptPath(path), ...(hadPlain ? [path] : [])])];
  }

  return {
    async checkKey() {
      await check();
    },

    async put(key, bytes) {
      await mark();
      await bucket.put(cipher.encryptPath(key), cipher.seal(bytes, key));
    },

    async get(key) {
      const { hadPlain } = await mark();
      const name = cipher.encryptPath(key);
      const bytes = await bucket.get(name);
      if (!bytes) return hadPlain && name !== key ? bucket.get(key) : undefined;
      const opened = hadPlain && !isSealed(bytes) ? bytes : cipher.open(bytes, key);
      if (!opened) throw changed(key);
      return opened;
    },

    async putStream(key, content) {
      await mark();
      await bucket.putStream(cipher.encryptPath(key), cipher.sealStream(content, key));
    },

    async getStream(key) {
      const { hadPlain } = await mark();
      const name = cipher.encryptPath(key);
      const stream = await bucket.getStream(name);
      if (!stream) return hadPlain && name !== key ? bucket.getStream(key) : undefined;
      const found = await peekSealed(stream);
      return hadPlain && !found.isSealed
        ? found.chunks
        : cipher.openStream(found.chunks, key, () => changed(key));
    },

    async list(prefix) {
      const lists = await Promise.all((await storedPaths(prefix)).map((path) => bucket.list(path)));
      return [...new Set(lists.flat().map((name) => cipher.decryptName(prefix, name)))].sort();
    },

    async deletePrefix(prefix) {
      for (const path of await storedPaths(prefix)) await bucket.deletePrefix(path);
    },

    close: () => bucket.close(),
  };
}

/** Caches a result. A failure is not cached, since it may be a passing outage. */
function cacheSuccess<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}
