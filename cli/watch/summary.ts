import { join } from "node:path";
import type { Settings } from "../../settings/settings.js";
import { describeStop } from "../../task/decisions.js";
import { type CheckResult, describeRequest, type Status } from "../../task/status.js";
import { brief, count, dollars } from "../../task/text.js";
import { howToDecide } from "../hints.js";
import { fields } from "../terminal.js";

/** A task's status for a person. `folder` is where its files were put. */
export function summary(settings: Settings, status: Status, folder = ""): string {
  const { id, pending, usage, turns, sessions } = status;
  return fields([
    ["Task", id],
    ["State", stateOf(status)],
    ["Stopped", describeStop(status)],
    ["Reason", status.reason],
    ["Summary", status.summary],
    ["Output", status.output !== null && JSON.stringify(status.output)],
    ["Checks", status.checks.map(describeCheck).join("\n")],
    ["Used", `${count(turns, "turn")} in ${count(sessions, "session")}, ${dollars(usage.usd)}`],
    ["Files", status.files.map((file) => join(folder, file)).join("\n")],
    ["Pending", pending && `${pending.id} (${pending.kind})\n${describeRequest(pending)}`],
    ["Decide", pending && howToDecide(settings, id, pending)],
  ]);
}

export function describeCheck({ kind, passed, detail }: CheckResult): string {
  return `${kind} check ${passed ? "passed" : "failed"}${detail && `: ${brief(detail, 300)}`}`;
}

function stateOf({ state, verified, row }: Status): string {
  if (row && row.state !== "succeeded") return row.state;
  if (state !== "succeeded") return state;
  return verified
    ? "succeeded, verified by its checks"
    : "succeeded, by the model's word alone (it has no checks)";
}
