import { setTimeout as sleep } from "node:timers/promises";

/** Asks until the answer is yes, for what sends no event, such as another's process. False where it was not in time. */
export async function until(
  limitMs: number,
  ask: () => boolean | Promise<boolean>,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await ask())) {
    if (performance.now() >= deadline) return false;
    await sleep(5, undefined, { signal });
  }
  return true;
}

/** What the promise gives, or undefined where it takes longer than the limit. */
export async function within<T>(limitMs: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), limitMs);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Makes a function that runs its jobs one at a time, in the order given. */
export function oneAtATime(): <T>(job: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job);
    last = result.catch(() => {});
    return result;
  };
}
