import { Client, type ClientOptions } from "@temporalio/client";
import type { Cipher } from "../store/cipher.js";
import { WrongKey } from "../store/key-check.js";
import { clientConverter } from "../workers/payloads.js";

/**
 * A Temporal client that checks its key first. So it sends no payload that workers cannot decrypt, and starts no
 * unencrypted workflow where the store is encrypted.
 */
export function keyedClient(
  options: ClientOptions,
  cipher: Cipher | undefined,
  checkKey: () => Promise<void>,
): Client {
  const checked = <Input, Output>(input: Input, next: (input: Input) => Promise<Output>) =>
    checkKey().then(() => next(input));
  return new Client({
    ...options,
    dataConverter: clientConverter(cipher, checkKey),
    interceptors: {
      // A client without a key reads a task before it sends it anything, which fails if the task is encrypted.
      workflow: [
        {
          startWithDetails: checked,
          signalWithStart: checked,
          signal: cipher && checked,
          startUpdate: cipher && checked,
        },
      ],
      schedule: [{ create: checked }],
    },
  });
}

export async function refuseToEncrypt(): Promise<never> {
  throw new WrongKey(
    "DESKHAND_ENCRYPTION_KEY is set, but your tasks are not encrypted. To turn encryption on, give the workers the key first.",
  );
}
