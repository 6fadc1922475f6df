import { readFileSync } from "node:fs";
import type { Client } from "@temporalio/client";
import type { WorkerOptions } from "@temporalio/worker";
import { packageFile } from "../settings/package.js";
import { WrongKey } from "../store/key-check.js";
import type { KeyedBucket } from "../store/keyed-bucket.js";
import { every } from "./every.js";
import { encryptionCodec } from "./payloads.js";

/** A poll lasts a minute at most, so a worker that has not begun one for this long is gone. */
const POLL_MS = 70_000;

const WATCH_MS = 10_000;

export function workerConverter(key: string | undefined): WorkerOptions["dataConverter"] {
  if (key === undefined) return undefined;
  return {
    payloadCodecs: [encryptionCodec(key)],
    failureConverterPath: packageFile("dist/workers/payloads.js"),
  };
}

/** Workflow code has no settings, so this is how workflows/runtime.ts learns of the key. */
export function workflowBundle(encrypts: boolean): WorkerOptions["workflowBundle"] {
  const code = readFileSync(packageFile("dist/bundles/workflows.js"), "utf8");
  // The first line is the SDK's own, and the source map needs every line to keep its number.
  return { code: encrypts ? code.replace("\n", "\nglobalThis.deskhandEncrypts = true;") : code };
}

/** Keeps one worker that was given a key by mistake from locking a whole fleet out. */
export async function refuseWhileOthersPoll(client: Client, queue: string, ownHost: string): Promise<void> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: queue },
  });
  const other = pollers.find(
    ({ identity, lastAccessTime }) =>
      !identity?.endsWith(ownHost) && Number(lastAccessTime?.seconds) * 1000 > Date.now() - POLL_MS,
  );
  if (!other) return;
  throw new WrongKey(
    `DESKHAND_ENCRYPTION_KEY is set, but the worker ${other.identity} runs without it. To turn encryption on, stop every worker and wait a minute.`,
  );
}

/** Rejects once the store no longer goes with this worker's key, as when encryption was turned on without it. */
export function watchKey(bucket: KeyedBucket, signal: AbortSignal): Promise<void> {
  return every(WATCH_MS, signal, () =>
    bucket.checkKey().catch((error: unknown) => {
      // Activities wait an outage out, and the health check shows it.
      if (error instanceof WrongKey) throw error;
    }),
  );
}
