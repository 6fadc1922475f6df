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

/** The proxy has made each field one line, so a page cannot forge more. */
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

/** Tells the guard what is always allowed by now, which another task may have added to and a person taken from. */
export async function updateAlwaysAllowed(context: SandboxContext): Promise<void> {
  const records = context.spec.approve.requests.length > 0 ? recordsOf(context) : undefined;
  if (records) await context.sandbox.setAlways((await records.allowed()).map(({ id }) => id));
}

/** No proxy can hold a remote app's writes, so where writes need approval, the model's input there waits instead. */
export async function isHeldInput({ spec, apps, sandbox }: SandboxContext, action: Action): Promise<boolean> {
  const remote = apps.filter(isRemote).map(({ name }) => name);
  if (spec.approve.requests !== "writes" || remote.length === 0 || !mayWriteRemotely(action)) return false;
  return remote.includes((await sandbox.focus()).window.app);
}

/** A task without a name has none, so what is allowed for it lasts as long as its desktop. */
export function recordsOf({ log, spec }: Pick<SandboxContext, "log" | "spec">): RoutineRecords | undefined {
  return spec.name === undefined ? undefined : log.store.routines(spec.name, appOf(spec));
}
