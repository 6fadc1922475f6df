import { log, workflowInfo } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { SandboxParams } from "../activities/desktop.js";
import type { Loss } from "../activities/turn/loss.js";
import { failedWith, hostIsLost, onHost } from "./activities.js";
import type { People } from "./people.js";
import { findHost } from "./placement.js";
import type { Run } from "./run.js";
import type { TaskRun } from "./task-run.js";

export const HOST_LOST: Loss = { kind: "lost", why: "The desktop's host stopped answering.", host: true };

/** The loss that an activity's failure stands for, if any. */
export function lossOf(error: unknown): Loss | undefined {
  if (failedWith(error, "SandboxLost")) return { kind: "lost", why: error.cause.message };
  return hostIsLost(error) ? HOST_LOST : undefined;
}

/** Like `lossOf`, but rethrows any other failure. */
export function asLoss(error: unknown): Loss {
  const loss = lossOf(error);
  if (!loss) throw error;
  return loss;
}

export function describeLoss({ why, doubt }: Loss): string {
  const lost = `The desktop was lost and a new one has taken its place, without unsaved work or earlier approvals. ${why}`;
  return doubt ? `${lost} This was under way and may be partly done: ${doubt.calls}.` : lost;
}

/**
 * A call that was under way on a lost desktop may have saved or sent something. Unless the checks show whether it did,
 * a person is asked.
 */
export async function settleDoubt(
  run: TaskRun,
  people: People,
  checked: Pick<Checked, "conclusive">,
): Promise<void> {
  const { loss } = run.state;
  if (!loss?.doubt?.mayCommit || loss.doubt.settled || checked.conclusive) return;
  await people.askToGoOn(
    "stuck",
    `${describeLoss(loss)} Find out whether it took effect, and say how to go on.`,
  );
  run.doubtSettled();
  await people.whilePaused();
}

/**
 * Boots a desktop from the last checkpoint. If the task's `open` failed, returns a message about that for the model.
 */
export async function openDesktop(run: TaskRun): Promise<string | undefined> {
  const { workflowId, runId } = workflowInfo();
  await placeDesktop(run, runId);
  return bootDesktop(run, { owner: workflowId, disposable: false, name: runId });
}

/** Finds room for a desktop, and claims it. The host closes any sandbox that no workflow claims. */
export async function placeDesktop(run: TaskRun, name: string): Promise<void> {
  run.desktopPlaced({ ...(await findHost(run, name)), name });
}

export async function bootDesktop(
  run: TaskRun,
  params: Omit<SandboxParams, "key" | "epoch">,
): Promise<string | undefined> {
  const opening = { ...params, key: `open:${params.name}`, epoch: run.state.epoch };
  const problem = await run.appendOnHost("Open the desktop", (host, at) => host.openSandbox(at, opening));
  run.desktopBooted();
  return problem;
}

/** Saves the desktop's files and ends it. A host that does not answer closes it by itself, once it is unclaimed. */
export async function closeDesktop(run: Run, loss?: Loss): Promise<void> {
  const { desktop } = run.state;
  if (!desktop) return;
  try {
    if (loss?.host) return;
    if (desktop.ready) await run.appendOnHost("Save the files", (host, at) => host.saveWork(at, null));
    await onHost(desktop, "Close the desktop").closeSandbox(desktop.name);
  } catch (error) {
    if (!hostIsLost(error)) throw error;
    log.warn("The host did not answer, so the task's files are those of its last checkpoint.");
  } finally {
    run.desktopReleased();
  }
}
