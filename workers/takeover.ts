import { randomUUID } from "node:crypto";
import { describeHeld } from "../activities/held.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { OwnWrite } from "../task/signals.js";
import { type OwnRequests, type TakeoverCommand, withoutQuery } from "../task/takeover.js";

/**
 * Runs a command for a person who has taken over. Their request may carry their password, so it is shown to them
 * directly, and `report` tells the workflow only its method and address.
 */
export async function runTakeoverCommand(
  sandbox: Sandbox,
  command: TakeoverCommand,
  report: (write: OwnWrite) => Promise<void>,
): Promise<OwnRequests> {
  if (command.kind === "type") await type(sandbox, command.text);
  if (command.kind === "decide") {
    const request = (await sandbox.ownRequests()).find(({ id }) => id === command.request);
    if (!request) throw new Error("That request is not held.");
    // The report comes first, so that no crash can leave a write of which the task has not heard.
    if (command.approved) await report({ method: request.method, url: withoutQuery(request.url) });
    await sandbox.decide(request.id, command.approved);
  }
  return (await sandbox.ownRequests()).map((one) => ({ id: one.id, text: describeHeld(one) }));
}

async function type(sandbox: Sandbox, text: string): Promise<void> {
  const outcome = await sandbox.run({
    key: randomUUID(),
    // The pause has raised the epoch to stop the model, not the person.
    epoch: Number.MAX_SAFE_INTEGER,
    action: { action: "type", text },
    byPerson: true,
  });
  if (outcome.kind === "blocked")
    throw new Error("Nothing was typed, since a request is held. Decide that first.");
  if (outcome.kind !== "done") throw new Error("The typing was interrupted.");
  if (outcome.failed) throw new Error(outcome.text);
}
