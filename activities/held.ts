// How a held request is put to a person, and what follows from their decision.
import type { HeldRequest, Release } from "../sandbox/sandbox.js";
import type { RoutineRecords } from "../store/routines.js";
import type { Action } from "../task/action.js";
import { isRemote } from "../task/apps.js";
import { describeCard } from "../task/card.js";
import type { Question } from "../task/log.js";
import { mayWriteRemotely } from "../task/rules.js";
import { appOf } from "../task/template.js";
import type { SandboxContext } from "./context.js";
import type { DecidedRequest } from "./turn/turn.js";

/** The proxy has put each field on one line, so a page cannot forge further lines. */
export function describeHeld({ method, url, fields }: HeldRequest): string {
  return [`${method} ${url}`, ...fields.map(({ name, value }) => `${name}: ${value}`)].join("\n");
}

export function questionAbout(held: HeldRequest): Question {
  const { id, control, labelled = [], why, allowance } = held;
  const raw = describeHeld(held);
  const after = control?.label ? ` after ${JSON.stringify(control.label)} was used` : "";
  const host = /^\w+:\/\/([^/]*)/.exec(held.url)?.[1];
  const card = {
    summary: `The page wants to send something to ${host}${after}.`,
    values: labelled,
    why,
    raw,
  };
  return {
    kind: "request",
    text: why || labelled.length > 0 ? `${raw}\n\n${describeCard(card)}` : raw,
    card,
    always: allowance,
    held: id,
    mark: control?.region,
  };
}

/** Carries out a decision on a held request. Doing so twice changes nothing. */
export async function releaseHeld(
  context: SandboxContext,
  held: string,
  { request, decision }: DecidedRequest,
): Promise<Release> {
  if (!decision.always || !request.always) {
    const release = await context.sandbox.decide(held, decision.verdict === "approve");
    // The worker may have died between telling the workflow and telling the guard.
    return decision.withdrawn ? { fate: "withdrawn" } : release;
  }
  await recordsOf(context)?.allow(request.always, decision.by);
  return context.sandbox.allowAlways(held, request.always.id);
}

/** Sends the guard the current list of always-allowed requests, which another task or a person may have changed. */
export async function updateAlwaysAllowed(context: SandboxContext): Promise<void> {
  const records = context.spec.approve.requests.length > 0 ? recordsOf(context) : undefined;
  if (records) await context.sandbox.setAlways((await records.allowed()).map(({ id }) => id));
}

/**
 * The proxy cannot hold a remote app's writes. So if writes need approval, the model's input to that app waits instead.
 */
export async function isHeldInput({ spec, apps, sandbox }: SandboxContext, action: Action): Promise<boolean> {
  const remote = apps.filter(isRemote).map(({ name }) => name);
  if (spec.approve.requests !== "writes" || remote.length === 0 || !mayWriteRemotely(action)) return false;
  return remote.includes((await sandbox.focus()).window.app);
}

/** A task without a name has no records, so what is always allowed for it lasts only as long as its desktop. */
export function recordsOf({ log, spec }: Pick<SandboxContext, "log" | "spec">): RoutineRecords | undefined {
  return spec.name === undefined ? undefined : log.store.routines(spec.name, appOf(spec));
}
