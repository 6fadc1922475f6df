import {
  ActivityFailure,
  CancellationScope,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from "@temporalio/workflow";
import type { Placement } from "../activities/placement.js";
import { capacityQueue } from "../task/workflow.js";
import { onQueue } from "./activities.js";
import type { Run } from "./run.js";
import { taskFailure } from "./state.js";

/** A host with room answers well within this time, so the status says "waiting" only when all hosts are full. */
const REPORT_WAIT_AFTER = "1 second";

/** Waits until a host has promised room for a sandbox: any host, or the one that has the task's profile. */
export async function findHost(run: Run, sandbox: string): Promise<Placement> {
  const { taskQueue } = workflowInfo();
  const { profile, limits } = run.state.plan;
  const found = await waitFor(
    run,
    "Waiting for a free desktop: every host is full.",
    onQueue(capacityQueue(taskQueue), "Find a host").findHost(sandbox, profile),
  );
  if (!("elsewhere" in found)) return found;

  const { queue, machine } = found.elsewhere;
  const whose = `the worker on ${machine}, which has the profile "${profile}"`;
  const host = onQueue(queue, "Wait for the profile's host", { scheduleToStartTimeout: limits.waitMs });
  try {
    return await waitFor(run, `Waiting for ${whose} and is away or full.`, host.takeRoom(sandbox));
  } catch (error) {
    if (!(error instanceof ActivityFailure && error.cause instanceof TimeoutFailure)) throw error;
    throw taskFailure(`No answer came within ${limits.wait} from ${whose}.`);
  }
}

async function waitFor<T>(run: Run, reason: string, answer: Promise<T>): Promise<T> {
  const timer = new CancellationScope();
  try {
    const late = timer.run(() => sleep(REPORT_WAIT_AFTER)).then(() => run.waitingForHost(reason));
    await Promise.race([answer, late]);
    return await answer;
  } finally {
    timer.cancel();
    run.waitingForHost(null);
  }
}
