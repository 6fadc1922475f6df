import { cancellationSignal } from "@temporalio/activity";
import type { Check } from "../task/spec.js";
import type { CheckResult, Usage } from "../task/status.js";
import { inputVariables } from "../task/template.js";
import { brief } from "../task/text.js";
import { httpCheck, outOfReach } from "./http-check.js";
import { Judge, type Verdict } from "./look.js";
import { atDesk, type Dependencies, type Desk } from "./step.js";

export interface Checked {
  checks: CheckResult[];
  usage: Usage;
  /** There are `run` or `http` checks, and each got its answer. */
  conclusive: boolean;
  /** An `http` check was turned away for want of a login. */
  signedOut: boolean;
  /** An `http` check got a page, so the app may have a record even where the check fails. */
  found: boolean;
  /** Why a check can never pass, whatever the model does. */
  hopeless?: string;
}

const DETAIL_LENGTH = 1500;

/** `look: false` leaves out the checks that cost model calls. */
export function createCheck(dependencies: Dependencies) {
  return atDesk(dependencies, async (desk, { look }: { look: boolean }): Promise<Checked> => {
    const judge = await Judge.begin(dependencies, desk);
    const verdicts: (Verdict & Pick<CheckResult, "kind">)[] = [];
    for (const check of desk.spec.checks) {
      if (!("look" in check))
        verdicts.push({ kind: "run" in check ? "run" : "http", ...(await hardCheck(desk, check)) });
      else if (look) verdicts.push({ kind: "look", ...(await judge.judge(check.look)) });
    }

    const checks = verdicts.map(({ kind, passed, detail }) => ({
      kind,
      passed,
      detail: brief(detail, DETAIL_LENGTH),
    }));
    if (checks.length > 0) desk.log.add({ kind: "checks", checks, images: judge.images, usage: judge.usage });
    const hard = verdicts.filter(({ kind }) => kind !== "look");
    return {
      checks,
      usage: judge.usage,
      conclusive: hard.length > 0 && hard.every(({ ran }) => ran),
      signedOut: hard.some(({ signedOut }) => signedOut),
      found: hard.some(({ found }) => found),
      hopeless:
        desk.spec.checks.map((check) => "http" in check && outOfReach(desk, check.http)).find(Boolean) ||
        undefined,
    };
  });
}

export function hardCheck(desk: Desk, check: Exclude<Check, { look: string }>): Promise<Verdict> {
  return "run" in check ? runCheck(desk, check.run) : httpVerdict(desk, check);
}

async function runCheck({ sandbox, spec }: Desk, command: string): Promise<Verdict> {
  const { code, output } = await sandbox.check(command, inputVariables(spec.inputs), cancellationSignal());
  const detail = `\`${brief(command, 200)}\` exited with ${code}. ${output.slice(-1000).toWellFormed()}`;
  // From 124 up, the status says that the command timed out, was not found or was killed.
  return { passed: code === 0, ran: code < 124, detail };
}

async function httpVerdict(desk: Desk, check: Extract<Check, { http: string }>): Promise<Verdict> {
  const { kind, detail } = await httpCheck(desk, check);
  const found = kind === "passed" || kind === "lacks";
  const ran = found || kind === "not_found";
  return { passed: kind === "passed", ran, found, signedOut: kind === "signed_out", detail };
}
