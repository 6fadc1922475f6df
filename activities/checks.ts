import { activityInfo } from "@temporalio/activity";
import { type CheckObservation, presenceOf } from "../rows/presence.js";
import type { CheckResult, Usage } from "../task/status.js";
import { brief } from "../task/text.js";
import { type Dependencies, type SandboxContext, sandboxActivity } from "./context.js";
import { whyUnreachable } from "./http-check.js";
import { Judge } from "./look.js";
import { observeCheck, resultOf } from "./observe.js";
import { GuardedDriver, Suspended } from "./steps.js";

export interface Checked {
  checks: CheckResult[];
  usage: Usage;
  /** The task has checks other than `look`, and each of them gave a definite answer. */
  conclusive: boolean;
  /** Why a check can never pass, whatever the model does. */
  hopeless?: string;
}

const DETAIL_LENGTH = 1500;

const SUSPENDED: CheckObservation = {
  check: "lookUp",
  observation: {
    of: "failure",
    failure: { cause: "interrupted", detail: "The look-up had to wait for a person." },
  },
};

/** `look: false` leaves out the checks that cost model calls. */
export function createCheck(dependencies: Dependencies) {
  return sandboxActivity(
    dependencies,
    async (context, { look, epoch = 0 }: { look: boolean; epoch?: number }): Promise<Checked> => {
      const judge = await Judge.begin(dependencies, context);
      const { workflowExecution, activityId } = activityInfo();
      const params = {
        name: `${workflowExecution?.runId}:${activityId}`,
        epoch,
        logged: 0,
        halted: false,
      };
      const driver = new GuardedDriver(context, params, "check");
      const subject = context.log.origin;
      const observing = {
        subject,
        steps: driver.interpreterFor(subject),
        aside: true,
        doubleChecksPasses: false,
      };

      const checks: CheckResult[] = [];
      const observations: CheckObservation[] = [];
      for (const [index, check] of context.spec.checks.entries()) {
        const observed = await observeCheck(context, observing, index).catch((error: unknown) => {
          if (error instanceof Suspended) return SUSPENDED;
          throw error;
        });
        if (observed) {
          observations.push(observed);
          checks.push(resultOf(observed));
        } else if (look && "look" in check) {
          const { passed, detail } = await judge.judge(check.look);
          checks.push({ kind: "look", passed, detail: brief(detail, DETAIL_LENGTH) });
        }
      }

      await driver.log("A check's look-up");
      if (checks.length > 0)
        context.log.add({ kind: "checks", checks, images: judge.images, usage: judge.usage });
      return {
        checks,
        usage: judge.usage,
        conclusive: observations.length > 0 && observations.every(isAnswered),
        hopeless: whyHopeless(context),
      };
    },
  );
}

export function whyHopeless(context: SandboxContext): string | undefined {
  return (
    context.spec.checks
      .map((check) => "http" in check && whyUnreachable(context, check.http))
      .find(Boolean) || undefined
  );
}

/** Whether the check gave a definite answer, so that its failure means that the work is not done. */
function isAnswered(observed: CheckObservation): boolean {
  if (observed.check === "lookUp") return presenceOf(observed.observation).kind !== "unknown";
  return ["passed", "lacks", "not_found"].includes(observed.own.kind);
}
