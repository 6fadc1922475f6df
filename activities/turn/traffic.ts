import type { Release, Traffic } from "../../sandbox/sandbox.js";
import type { LogWriter } from "../../store/log-writer.js";
import { type Part, textPart } from "../../task/log.js";
import { firstLine } from "../../task/text.js";
import type { SandboxContext } from "../context.js";
import { questionAbout, releaseHeld } from "../held.js";
import { type Need, needFor, noteOf } from "./answer.js";
import type { DecidedRequest } from "./turn.js";

export function heldNeed({ held: [oldest] }: Traffic): Need | undefined {
  return oldest && needFor(questionAbout(oldest));
}

function describeRelease(release: Release): string {
  switch (release.fate) {
    case "answered":
      return `A person approved it, and it was sent. The server answered ${release.status}.`;
    case "allowed":
      return "A person let it through, and such requests will no longer wait.";
    case "denied":
      return "A person denied it, and it was not sent. Do not try to send it another way.";
    case "abandoned":
      return "A person approved it, but the page had given up waiting, so it was not sent. The same request will go through once if you send it again. If a form was waiting for it, fill that in again from a fresh page.";
    case "withdrawn":
      return "It was withdrawn and not sent, since a person took over the desktop and sent a request of their own. Find out what they have saved before you send anything again.";
    case "unknown":
      return "A person approved it, and the connection died while it was being sent. It may have arrived: find out before you send it again.";
  }
}

/**
 * Carries out people's decisions on held requests. Unless a request was delivered, the call that waited for it fails.
 */
export async function release(
  context: SandboxContext,
  decidedRequests: DecidedRequest[],
): Promise<{ failed: boolean; parts: Part[] }> {
  const texts = new Set<string>();
  let failed = false;
  for (const decided of decidedRequests) {
    if (!decided.held) continue;
    const released = await releaseHeld(context, decided.held, decided);
    const request = firstLine(decided.request.text);
    failed ||= released.fate !== "answered" && released.fate !== "allowed";
    texts.add(`The request ${request} was held. ${describeRelease(released)}${noteOf(decided)}`);
  }
  return { failed, parts: [...texts].map(textPart) };
}

/** Logs the proxy's refusals that are new in this session, and returns the message about them for the model. */
export function reportRefusals(log: LogWriter, { refused }: Traffic): Part[] {
  const known = log.entries.flatMap(({ event }) => (event.kind === "refused" ? event.refusals : []));
  const refusals = refused.filter(({ host }) => !known.some((other) => other.host === host));
  if (refusals.length === 0) return [];
  log.add({ kind: "refused", refusals });
  return [textPart(refusals.map(({ why }) => why).join("\n"))];
}
