import { patched } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { Finish } from "../task/call.js";
import { NO_USAGE } from "../task/status.js";
import { clip } from "../task/text.js";
import { PAID } from "./activities.js";
import type { Run } from "./run.js";
import { type RunState, taskFailure } from "./state.js";

const MAX_FAILED_FINISHES = 3;

export async function runChecks(run: Run, options: { look: boolean }): Promise<Checked> {
  if (!run.state.plan.hasChecks) return { checks: [], usage: NO_USAGE, conclusive: false };
  const checked = await run.appendOnHost(
    "Run the checks",
    (host, at) => host.check(at, { ...options, epoch: run.state.epoch }),
    options.look ? PAID : {},
  );
  run.spend(checked.usage);
  run.state.status.checks = checked.checks;
  if (checked.hopeless) throw taskFailure(checked.hopeless);
  return checked;
}

function isWaiting({ backlog }: RunState, kind: "tell" | "pause"): boolean {
  return backlog.some((event) => event.kind === kind);
}

/** Whether the model's claim to be done stands. Where it does not, the log holds what it is told. */
export async function verify(run: Run, { success, summary, output = null }: Finish): Promise<boolean> {
  const { state } = run;
  if (!success) {
    state.status.summary = clip(summary, 10_000);
    throw taskFailure(`The model could not finish: ${clip(summary, 1000)}`);
  }

  // The checks would take a message out of the backlog, and into the log unread.
  if (isWaiting(state, "tell") && patched("heard-before-the-checks")) return false;
  const { checks } = await runChecks(run, { look: true });
  const failed = checks.filter(({ passed }) => !passed);
  if (failed.length > 0 && ++state.failedFinishes >= MAX_FAILED_FINISHES) {
    const details = clip(failed.map(({ detail }) => detail).join(" "), 2000);
    throw taskFailure(`The checks failed ${MAX_FAILED_FINISHES} times: ${details}`);
  }
  // A person who has just spoken is heard before the task ends.
  if (failed.length > 0 || isWaiting(state, "tell")) return false;
  const wasPaused = state.pausedAt !== undefined || isWaiting(state, "pause");
  if (wasPaused && patched("paused-during-the-checks")) return false;
  Object.assign(state.status, { summary: clip(summary, 10_000), output, verified: checks.length > 0 });
  return true;
}
