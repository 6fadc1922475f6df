import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { syncPath } from "./durable.js";

/**
 * The task queue that only the worker with this state folder polls. Its name is stable, so a restarted worker finds its
 * tasks again.
 */
export function hostQueueOf(queue: string, home: string): string {
  return `${queue}@${readOrCreate(home, "host-id", randomUUID)}`;
}

/** The token that signs people in to this state folder's console, unless one is configured. */
export function ownToken(home: string): string {
  return readOrCreate(home, "console-token", () => randomBytes(18).toString("base64url"));
}

/**
 * Reads a file in the state folder, and creates it if it is missing. If two processes create it at once, both use the
 * first one's text.
 */
function readOrCreate(home: string, name: string, make: () => string): string {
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
