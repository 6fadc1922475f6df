import { z } from "zod";
import { readJson, writeUnsyncedJson } from "./disk.js";
import type { Folder } from "./folder.js";

/** The deadlines are wall-clock times, since a timer does not keep running through a restart or a suspend. */
const Lease = z.object({ actUntil: z.number(), liveUntil: z.number() });

export const readLease = (folder: Folder) => readJson(folder.lease, Lease) ?? { actUntil: 0, liveUntil: 0 };

export const hasLeaseExpired = (folder: Folder) => readLease(folder).liveUntil <= Date.now();

export function requireLeaseToAct(folder: Folder): void {
  if (readLease(folder).actUntil <= Date.now()) {
    throw new Error("The sandbox's lease to act has run out; renew it first.");
  }
}

export function extendLease(
  folder: Folder,
  { actMs, liveMs, since = Date.now() }: { actMs: number; liveMs: number; since?: number },
): void {
  const { actUntil, liveUntil } = readLease(folder);
  writeUnsyncedJson(folder.lease, {
    actUntil: Math.max(actUntil, since + actMs),
    liveUntil: Math.max(liveUntil, Date.now() + liveMs),
  });
}
