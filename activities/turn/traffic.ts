import type { HeldRequest, Release, Sandbox, Traffic } from "../../sandbox/sandbox.js";
import type { LogWriter } from "../../store/log-writer.js";
import { type Part, textPart } from "../../task/log.js";
import { firstLine } from "../../task/text.js";
import { type Need, noteOf } from "./answer.js";
import type { Ruling } from "./turn.js";

/** The proxy has made each field one line, so a page cannot forge more. */
export function describeHeld({ method, url, fields }: HeldRequest): string {
  return [`${method} ${url}`, ...fields.map(({ name, value }) => `${name}: ${value}`)].join("\n");
}

export function heldNeed({ held: [oldest] }: Traffic): Need | undefined {
  return oldest && { kind: "person", request: "request", text: describeHeld(oldest), held: oldest.id };
}

function describeRelease(release: Release): string {
  switch (release.fate) {
    case "answered":
      return `A person approved it, and it was sent. The server answered ${release.status}.`;
    case "denied":
      return "A person denied it, and it was not sent. Do not try to send it another way.";
    case "abandoned":
      return "A person approved it, but the page had given up waiting, so it was not sent. The same request will go through once if you send it again.";
    case "unknown":
      return "A person approved it, and the connection died while it was being sent. It may have arrived: find out before you send it again.";
  }
}

/** Carries out what people decided on held requests. Anything but a delivery fails the call that was waiting. */
export async function release(
  sandbox: Sandbox,
  rulings: Ruling[],
): Promise<{ failed: boolean; parts: Part[] }> {
  const outcome: { failed: boolean; parts: Part[] } = { failed: false, parts: [] };
  for (const ruling of rulings) {
    if (!ruling.held) continue;
    const fate = await sandbox.decide(ruling.held, ruling.decision.verdict === "approve");
    const request = firstLine(ruling.request.text);
    outcome.failed ||= fate.fate !== "answered";
    outcome.parts.push(
      textPart(`The request ${request} was held. ${describeRelease(fate)}${noteOf(ruling)}`),
    );
  }
  return outcome;
}

/** Logs the refusals that this session has not heard of, and returns what the model is told of them. */
export function reportRefusals(log: LogWriter, { refused }: Traffic): Part[] {
  const known = log.entries.flatMap(({ event }) => (event.kind === "refused" ? event.refusals : []));
  const refusals = refused.filter(({ host }) => !known.some((other) => other.host === host));
  if (refusals.length === 0) return [];
  log.add({ kind: "refused", refusals });
  return [textPart(refusals.map(({ why }) => why).join("\n"))];
}
