import { setTimeout as sleep } from "node:timers/promises";

/** Tries until `check` no longer throws, less often as time goes on, since a try may cost as much as what it waits for. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 60_000): Promise<T> {
  for (const began = Date.now(); ; await sleep(Math.min(20 + (Date.now() - began) / 10, 250))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > began + limitMs) throw error;
    }
  }
}
