import { Client } from "@temporalio/client";
import type { NativeConnection } from "@temporalio/worker";
import type { Services } from "../settings/settings.js";
import { openBucket } from "../store/bucket.js";
import { Cipher } from "../store/cipher.js";
import { type KeyedBucket, withKey } from "../store/keyed-bucket.js";
import { refuseWhileOthersPoll } from "./encryption.js";
import { clientConverter } from "./payloads.js";
import { connectWorker } from "./temporal.js";

/** About ten seconds of backoff, so that a paid reply is not dropped while the store restarts. */
const STORE_ATTEMPTS = 8;

/** A worker's way to Temporal and to the store, both encrypted where there is a key. */
export interface Connections {
  connection: NativeConnection;
  client: Client;
  bucket: KeyedBucket;
  close(): Promise<void>;
}

export async function connect(
  { temporal, store, queue, encryptionKey }: Services,
  hostQueue: string,
): Promise<Connections> {
  const connection = await connectWorker(temporal);
  const cipher = encryptionKey === undefined ? undefined : new Cipher(encryptionKey);
  const mayEncrypt = () => refuseWhileOthersPoll(client, queue, hostQueue);
  const bucket = withKey(openBucket(store, STORE_ATTEMPTS), cipher, mayEncrypt);
  const client: Client = new Client({
    connection,
    namespace: temporal.namespace,
    dataConverter: clientConverter(cipher, () => bucket.checkKey()),
  });
  return {
    connection,
    client,
    bucket,
    async close() {
      bucket.close();
      await connection.close();
    },
  };
}
