import { cancellationSignal } from "@temporalio/activity";
import { type Sandbox, SandboxLost } from "../sandbox/sandbox.js";
import { messageOf } from "../task/errors.js";
import { matchesHost, portOf } from "../task/hosts.js";
import type { Check } from "../task/spec.js";
import type { CheckResult, Usage } from "../task/status.js";
import { allowedHosts, inputVariables } from "../task/template.js";
import { brief } from "../task/text.js";
import { holds } from "./contains.js";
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

/** Besides the two standard ones, Laravel's and IIS's for a session that has expired. */
const SIGNED_OUT = [401, 403, 419, 440];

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
  return "run" in check ? runCheck(desk, check.run) : httpCheck(desk, check);
}

async function runCheck({ sandbox, spec }: Desk, command: string): Promise<Verdict> {
  const { code, output } = await sandbox.check(command, inputVariables(spec.inputs), cancellationSignal());
  const detail = `\`${brief(command, 200)}\` exited with ${code}. ${output.slice(-1000).toWellFormed()}`;
  // From 124 up, the status says that the command timed out, was not found or was killed.
  return { passed: code === 0, ran: code < 124, detail };
}

function outOfReach({ spec }: Desk, address: string): string | undefined {
  const url = new URL(address);
  if (allowedHosts(spec).some((pattern) => matchesHost(pattern, url.hostname, portOf(url)))) return undefined;
  return `The check on ${address} cannot run, since its host is not allowed. Add --allow ${url.host}.`;
}

async function httpCheck(desk: Desk, { http, contains }: Extract<Check, { http: string }>): Promise<Verdict> {
  const unreachable = outOfReach(desk, http);
  const reply = unreachable ?? (await fetchOrWhyNot(desk.sandbox, http));
  if (typeof reply === "string") return { passed: false, ran: false, detail: reply };

  const { status, url, body } = reply;
  const path = (address: string) => new URL(address).pathname.replace(/\/$/, "");
  // A login page answers 200 too, and may even quote the address that was asked for.
  if (path(url) !== path(http))
    return { passed: false, ran: false, signedOut: true, detail: `GET ${http} was redirected to ${url}.` };
  if (status < 200 || status > 299) {
    return {
      passed: false,
      ran: status === 404 || status === 410,
      signedOut: SIGNED_OUT.includes(status),
      detail: `GET ${http} answered ${status}.`,
    };
  }
  const missing = contains.filter((text) => !holds(body, text));
  const lacks =
    missing.length > 0 ? `, without ${missing.map((text) => JSON.stringify(text)).join(", ")}` : "";
  return {
    passed: missing.length === 0,
    ran: true,
    found: true,
    detail: `GET ${http} answered ${status}${lacks}.`,
  };
}

async function fetchOrWhyNot(sandbox: Sandbox, url: string) {
  try {
    return await sandbox.fetch(url, cancellationSignal());
  } catch (error) {
    if (error instanceof SandboxLost || cancellationSignal().aborted) throw error;
    return `GET ${url} failed: ${messageOf(error)}`;
  }
}
