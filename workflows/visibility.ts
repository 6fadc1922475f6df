import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from "@temporalio/workflow";
import type { Request, Status } from "../task/status.js";
import { asCode, brief } from "../task/text.js";
import { type Memo, STATE_KEY, WORKFLOW_FORMAT } from "../task/workflow.js";

/** Writes a task's status where it can be read without a worker: the memo, the search attribute and the Web UI. */
export function showInTemporal({ status, ...rest }: Omit<Memo, "format" | "started">): void {
  const { memo, startTime, typedSearchAttributes } = workflowInfo();
  const started = typeof memo?.started === "string" ? memo.started : startTime.toISOString();
  // An older client sets no format, and the next worker to start would then try to upgrade the workflow.
  upsertMemo({ ...rest, format: WORKFLOW_FORMAT, started, status: forLists(status) } satisfies Memo);
  if (typedSearchAttributes.get(STATE_KEY) !== status.state) {
    upsertSearchAttributes([{ key: STATE_KEY, value: status.state }]);
  }
  setCurrentDetails(status.pending ? asMarkdown(status.pending) : "");
}

/** A memo is copied into every list, so it holds nothing long. */
function forLists({ pending, reason, ...status }: Status): Status {
  return {
    ...status,
    pending: pending && { ...pending, text: brief(pending.text, 200), card: undefined },
    reason: reason && brief(reason, 200),
    summary: null,
    output: null,
    checks: [],
    files: [],
  };
}

function asMarkdown({ id, kind, text }: Request): string {
  const lines = text.split("\n", 100).map((line) => asCode(brief(line, 200)));
  return [`Request **${id}** (${kind})`, ...lines].join("\n\n");
}
