import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { Capacity } from "../activities/capacity.js";
import type { Host } from "../sandbox/sandbox.js";
import { until } from "../sandbox-image/waiting.js";
import { claimsOf } from "./lease-renewer.js";

const LOOK_MS = 200;

/** A task seals its log a moment after its sandbox is closed. One that takes longer has moved to another host. */
const LAST_STEPS_MS = 10_000;

/** Takes no new sandbox, and resolves when the last one is closed. The worker goes on with all else meanwhile. */
export async function drain(
  capacity: Capacity,
  host: Host,
  client: Client,
  signal: AbortSignal,
): Promise<void> {
  capacity.draining = true;
  const lastSeen = new Map<string, number>();
  while (!signal.aborted && !(await capacity.isEmpty())) {
    for (const { owner } of await host.list()) lastSeen.set(owner, Date.now());
    await sleep(LOOK_MS);
  }
  // This may be the last worker, and then no other would finish those tasks.
  const hasEnded = async (owner: string) => !(await claimsOf(client, owner).catch(() => []));
  await Promise.all(
    [...lastSeen].map(([owner, at]) =>
      until(
        at + LAST_STEPS_MS - Date.now(),
        async () => signal.aborted || sleep(LOOK_MS).then(() => hasEnded(owner)),
      ),
    ),
  );
}
