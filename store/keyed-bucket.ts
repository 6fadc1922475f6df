import { changed } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { type Cipher, isSealed, peekSealed } from "./cipher.js";
import { requireKey, requirePlain } from "./key-check.js";

export interface KeyedBucket extends Bucket {
  /** Throws `WrongKey` unless the store, as it is now, goes with this process's key or lack of one. */
  checkKey(): Promise<void>;
}

/** The bucket as all of Deskhand uses it: encrypted where there is a key, and untouched by a key that does not fit. */
export function withKey(
  bucket: Bucket,
  cipher: Cipher | undefined,
  consent: () => Promise<void>,
): KeyedBucket {
  return cipher ? encrypted(bucket, cipher, consent) : plain(bucket);
}

function plain(bucket: Bucket): KeyedBucket {
  const checkKey = () => requirePlain(bucket);
  const checked = untilItWorks(checkKey);
  return {
    checkKey,
    put: (key, bytes) => checked().then(() => bucket.put(key, bytes)),
    async get(key) {
      const bytes = await bucket.get(key);
      // Encryption may have been turned on since we began, and a disguised object must not pass for a missing one.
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

/** Plain objects are read only in a store that had some, so that nobody without the key can plant one in any other. */
function encrypted(bucket: Bucket, cipher: Cipher, consent: () => Promise<void>): KeyedBucket {
  const check = () => requireKey(bucket, cipher, consent);
  const mark = untilItWorks(check);

  async function spellings(path: string): Promise<string[]> {
    const { hadPlain } = await mark();
    return [...new Set([cipher.disguise(path), ...(hadPlain ? [path] : [])])];
  }

  return {
    async checkKey() {
      await check();
    },

    async put(key, bytes) {
      await mark();
      await bucket.put(cipher.disguise(key), cipher.seal(bytes, key));
    },

    async get(key) {
      const { hadPlain } = await mark();
      const name = cipher.disguise(key);
      const bytes = await bucket.get(name);
      if (!bytes) return hadPlain && name !== key ? bucket.get(key) : undefined;
      const opened = hadPlain && !isSealed(bytes) ? bytes : cipher.open(bytes, key);
      if (!opened) throw changed(key);
      return opened;
    },

    async putStream(key, content) {
      await mark();
      await bucket.putStream(cipher.disguise(key), cipher.sealStream(content, key));
    },

    async getStream(key) {
      const { hadPlain } = await mark();
      const name = cipher.disguise(key);
      const stream = await bucket.getStream(name);
      if (!stream) return hadPlain && name !== key ? bucket.getStream(key) : undefined;
      const found = await peekSealed(stream);
      return hadPlain && !found.isSealed
        ? found.chunks
        : cipher.openStream(found.chunks, key, () => changed(key));
    },

    async list(prefix) {
      const lists = await Promise.all((await spellings(prefix)).map((path) => bucket.list(path)));
      return [...new Set(lists.flat().map((name) => cipher.reveal(prefix, name)))].sort();
    },

    async deletePrefix(prefix) {
      for (const path of await spellings(prefix)) await bucket.deletePrefix(path);
    },

    close: () => bucket.close(),
  };
}

/** Remembers a result, but not a failure, which may be an outage. */
function untilItWorks<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}
