import { z } from "zod";
import { InputError } from "../task/errors.js";
import type { Bucket } from "./bucket.js";
import type { Cipher } from "./cipher.js";

/** An encrypted store has this object, which only its key opens. */
const MARK = "encryption";

/** `hadPlain`: the store was in use before it was encrypted. */
const Mark = z.object({ hadPlain: z.boolean() });
export type Mark = z.infer<typeof Mark>;

/** This process has the wrong key, or has none although the store is encrypted. */
export class WrongKey extends InputError {
  override name = "WrongKey";
}

export function wrongKey(isSet: boolean): WrongKey {
  return new WrongKey(
    isSet
      ? "DESKHAND_ENCRYPTION_KEY is not the key with which your tasks are encrypted."
      : "Your tasks are encrypted, and DESKHAND_ENCRYPTION_KEY is not set.",
  );
}

export async function requirePlain(bucket: Bucket): Promise<void> {
  if (await bucket.get(MARK)) throw wrongKey(false);
}

/**
 * An empty store adopts the first key that is used with it. A store that already has plain objects is encrypted only if
 * `consent` does not throw, since that locks out every process without the key.
 */
export async function requireKey(
  bucket: Bucket,
  cipher: Cipher,
  consent: () => Promise<void>,
): Promise<Mark> {
  const sealed = await bucket.get(MARK);
  if (sealed) {
    const bytes = cipher.open(sealed, MARK);
    if (!bytes) throw wrongKey(true);
    return Mark.parse(JSON.parse(new TextDecoder().decode(bytes)));
  }
  const names = await bucket.list("");
  if (!names.includes(MARK)) {
    const mark: Mark = { hadPlain: names.length > 0 };
    if (mark.hadPlain) await consent();
    await bucket.put(MARK, cipher.seal(Buffer.from(JSON.stringify(mark)), MARK));
  }
  // Read the mark again. Not every store has conditional writes, so another process may have overwritten ours.
  return requireKey(bucket, cipher, consent);
}
