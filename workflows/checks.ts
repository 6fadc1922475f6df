import { patched } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { Finish } from "../task/call.js";
import { NO_USAGE } from "../task/status.js";
import { clip } from "../task/text.js";
import { CALLS_MODEL } from "./activities.js";
import { taskFailure } from "./state.js";
import type { TaskRun } from "./task-run.js";

const MAX_FAILED_FINISHES = 3;

export async function runChecks(run: TaskRun, options: { look: boolean }): Promise<Checked> {
  if (!run.state.plan.hasChecks) return { checks: [], usage: NO_USAGE, conclusive: false };
  const checked = await run.appendOnHost(
    "Run the checks",
    (host, at) => host.check(at, { ...options, epoch: run.state.epoch }),
    options.look ? CALLS_MODEL : {},
  );
  run.spent(checked.usage);
  run.checksRan(checked.checks);
  if (checked.hopeless) throw taskFailure(checked.hopeless);
  return checked;
}

function isInBacklog(run: TaskRun, kind: "tell" | "pause"): boolean {
  return run.state.backlog.some((event) => event.kind === kind);
}

/** Checks the model's claim that it is done. If the claim is rejected, the log holds the answer for the model. */
export async function verify(run: TaskRun, { success, summary, output = null }: Finish): Promise<boolean> {
  const { state } = run;
  if (!success) {
    run.modelGaveUp(clip(summary, 10_000));
    throw taskFailure(`The model could not finish: ${clip(summary, 1000)}`);
  }

  // Running the checks would move a waiting message into the log, and the task could end before the model read it.
  if (isInBacklog(run, "tell") && patched("heard-before-the-checks")) return false;
  const { checks } = await runChecks(run, { look: true });
  const failed = checks.filter(({ passed }) => !passed);
  if (failed.length > 0) run.finishRejected();
  if (failed.length > 0 && state.failedFinishes >= MAX_FAILED_FINISHES) {
    const details = clip(failed.map(({ detail }) => detail).join(" "), 2000);
    throw taskFailure(`The checks failed ${MAX_FAILED_FINISHES} times: ${details}`);
  }
  // The model must read a message that came during the checks before the task ends.
  if (failed.length > 0 || isInBacklog(run, "tell")) return false;
  const wasPaused = state.pausedAt !== undefined || isInBacklog(run, "pause");
  if (wasPaused && patched("paused-during-the-checks")) return false;
  run.finishAccepted({ summary: clip(summary, 10_000), output, verified: checks.length > 0 });
  return true;
}
