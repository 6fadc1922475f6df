import type { WorkflowExecutionInfo } from "@temporalio/client";
import { z } from "zod";
import { ROW_PREFIX } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { checkId } from "../task/id.js";
import { hasEnded, State } from "../task/status.js";
import { STATE_KEY } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import type { Deskhand, Listed, ListOptions } from "./client.js";
import { endOf, memoOf } from "./progress.js";

const OPEN = "ExecutionStatus = 'Running'";

/** Temporal takes no ORDER BY, so a list is three queries in a row, each newest first by its `time`. */
const GROUPS = [
  { where: `${OPEN} AND ${STATE_KEY.name} = 'waiting'`, time: "StartTime" },
  { where: `${OPEN} AND ${STATE_KEY.name} != 'waiting'`, time: "StartTime" },
  // A run without a state never became a task, and must not hide an earlier one of the same id.
  {
    where: `ExecutionStatus NOT IN ('Running', 'ContinuedAsNew') AND ${STATE_KEY.name} IS NOT NULL`,
    time: "CloseTime",
  },
];

/**
 * Where a page ended. Temporal's times are finer than a millisecond, so `runs` lists the runs already shown from that
 * one.
 */
const PageCursor = z.object({
  group: z.int().min(0),
  ms: z
    .int()
    .min(0)
    .max(2 ** 45),
  runs: z.array(z.string()),
});
type PageCursor = z.infer<typeof PageCursor>;

export function quoted(id: string): string {
  checkId(id);
  return `'${id}'`;
}

/** A terminated workflow keeps the state attribute that it last set, so the filter also uses its execution status. */
function filterFor(state: State): string {
  const reported = `${STATE_KEY.name} = '${state}'`;
  if (state === "failed") return `ExecutionStatus IN ('Failed', 'Terminated', 'TimedOut')`;
  return hasEnded(state) ? reported : `${reported} AND ${OPEN}`;
}

export async function listTasks(
  backend: Backend,
  { state, prefix, limit = 50, page }: ListOptions = {},
): ReturnType<Deskhand["list"]> {
  if (!Number.isInteger(limit) || limit < 1) throw new InputError('"limit" must be a whole number above 0.');
  if (state && !State.options.includes(state))
    throw new InputError(`"state" must be one of ${State.options.join(", ")}.`);
  const from = page === undefined ? undefined : parseCursor(page);
  const filters = [
    "WorkflowType IN ('task', 'batch', 'row')",
    !prefix && state !== "waiting" && `WorkflowId NOT STARTS_WITH '${ROW_PREFIX}'`,
    state && filterFor(state),
    prefix && `WorkflowId STARTS_WITH ${quoted(prefix)}`,
  ];
  // A task whose state changes between two queries is returned by both.
  const tasks = new Map<string, Listed>();
  let cursor = from;
  for (const [group, { where, time }] of GROUPS.entries()) {
    if (from && group < from.group) continue;
    const resumed = from?.group === group ? from : undefined;
    const older = resumed && `${time} < '${new Date(resumed.ms + 1).toISOString()}'`;
    const query = [...filters, where, older].filter(Boolean).join(" AND ");
    const pageSize = Math.min(limit - tasks.size + (resumed?.runs.length ?? 0) + 1, 1000);
    for await (const info of backend.temporal.workflow.list({ query, pageSize })) {
      if (resumed?.runs.includes(info.runId)) continue;
      if (tasks.size === limit)
        return {
          tasks: [...tasks.values()],
          next: Buffer.from(JSON.stringify(cursor)).toString("base64url"),
        };
      const ms = (info.closeTime ?? info.startTime).getTime();
      cursor = { group, ms, runs: [...(cursor?.ms === ms ? cursor.runs : []), info.runId] };
      if (!tasks.has(info.workflowId)) tasks.set(info.workflowId, await listed(backend, info));
    }
  }
  return { tasks: [...tasks.values()] };
}

function parseCursor(page: string): PageCursor {
  try {
    return PageCursor.parse(JSON.parse(Buffer.from(page, "base64url").toString()));
  } catch {
    throw new InputError('"page" must be the "next" of an earlier list.');
  }
}

async function listed(backend: Backend, info: WorkflowExecutionInfo): Promise<Listed> {
  const { goal, status: reported, started = info.startTime.toISOString() } = memoOf(info);
  // A workflow that an upgrade has terminated has its last status in the store, and not in its memo.
  const end = info.status.name === "TERMINATED" ? await endOf(backend, info.workflowId) : undefined;
  const status = end?.status ?? reported;
  return {
    id: status.id,
    state: status.state,
    goal,
    usd: status.usage.usd,
    pending: status.pending,
    started,
    batch: status.batch,
  };
}
