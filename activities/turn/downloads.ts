import { cancellationSignal } from "@temporalio/activity";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { type Answer, failure } from "./answer.js";
import { heldNeed } from "./traffic.js";

/**
 * Waits for the browser's downloads, which closing the desktop would abort. Returns what keeps the task from finishing.
 */
export async function awaitDownloads(sandbox: Sandbox): Promise<Answer | undefined> {
  const { areRunning, lost } = await sandbox.downloads(cancellationSignal());
  const held = heldNeed(await sandbox.traffic());
  if (lost.length > 0) {
    const names = lost.map((name) => JSON.stringify(name)).join(", ");
    return failure(
      `Not finished: these downloads did not arrive: ${names}. Download them again, or call finish again if the goal does not need them.`,
    );
  }
  // The workflow runs the call again, which also lets a pause or a message take effect during a long download.
  return held ?? (areRunning ? { kind: "resume" } : undefined);
}
