import { setTimeout as sleep } from "node:timers/promises";
import { cancellationSignal } from "@temporalio/activity";
import { mismatch } from "../../routines/cues.js";
import { attempt, Refusal } from "../../routines/refusal.js";
import type { Load } from "../../routines/steps.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Step } from "../../task/routine.js";
import type { Frame } from "../../task/screen.js";

/** A screen that has been still for as long as a turn of the model takes is not about to change. */
const STILL_MS = 3000;
/** As long as a person would wait for a page that is visibly at work. */
const BUSY_MS = 30_000;
const POLL_MS = 50;

/** The screen as soon as it is ready for input, and then again and again until it is not worth waiting for. Each frame overwrites the last. */
export async function* watch(sandbox: Sandbox, extraMs: number): AsyncGenerator<Frame> {
  const signal = cancellationSignal();
  yield await sandbox.peek("glance", signal);
  const limit = performance.now() + BUSY_MS + extraMs;
  let stillSince = performance.now();
  while (performance.now() < Math.min(stillSince + STILL_MS + extraMs, limit)) {
    const frame = await sandbox.peek("settled", signal);
    yield frame;
    if (!frame.settled) stillSince = performance.now();
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Why a step may not be taken on this screen, if it may not. */
export async function strayFrom(step: Step, frame: Frame, load: Load): Promise<string | undefined> {
  const image = await attempt(() => load(step.cue));
  return image instanceof Refusal ? image.message : mismatch(step, image, frame);
}
