import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { syncPath } from "./durable.js";

/** The task queue that only the worker with this state folder serves. A restarted one thus finds its tasks again. */
export function hostQueueOf(queue: string, home: string): string {
  return `${queue}@${madeOnce(home, "host-id", randomUUID)}`;
}

/** What signs people in to this state folder's console, unless a token is set. */
export function ownToken(home: string): string {
  return madeOnce(home, "console-token", () => randomBytes(18).toString("base64url"));
}

/** The text of a file in the state folder. Of two processes that make it at once, both go on with the first one's. */
function madeOnce(home: string, name: string, make: () => string): string {
  const file = join(home, name);
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}`;
    mkdirSync(home, { recursive: true, mode: 0o700 });
    writeFileSync(draft, make(), { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
      syncPath(home);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, "utf8").trim();
}
