import { setTimeout as sleep } from "node:timers/promises";

/** Does `work` now, and again `ms` after each time, until `signal` aborts. */
export async function every(ms: number, signal: AbortSignal, work: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await work();
    await sleep(ms, undefined, { signal }).catch(() => {});
  }
}
