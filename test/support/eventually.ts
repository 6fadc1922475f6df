import { setTimeout as sleep } from "node:timers/promises";

/** Tries until `check` no longer throws. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 60_000, everyMs = 20): Promise<T> {
  for (const deadline = Date.now() + limitMs; ; await sleep(everyMs)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
