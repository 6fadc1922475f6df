// Tells the host up to what time the files in ~/work are whole, in a way that outlasts the desktop's death.
// Many apps empty a file before they write it again, so a desktop that dies during a save leaves half a file.
import { utimes } from "node:fs/promises";
import { INSIDE } from "../protocol.js";

/** An app that has written nothing for this long has finished its save, even on a disk that stalls. */
const FINISHED_MS = 3000;

let latest = 0;

/** Records the time as that of the executor's socket. Where a command has removed that, no file is trusted. */
export async function markWritesFinished(time = Date.now()): Promise<void> {
  latest = Math.max(latest, time);
  await utimes(`${INSIDE.run}/executor.sock`, latest / 1000, latest / 1000).catch(() => {});
}

export function keepMarkingOldWrites(): void {
  setInterval(() => void markWritesFinished(Date.now() - FINISHED_MS), 1000);
}
