import { z } from "zod";
import type { LogPosition } from "../../activities/context.js";
import type { Doubt } from "../../activities/turn/loss.js";
import { isReadOnly, mayCommit } from "../../task/action.js";
import { actionsOf, describeCall } from "../../task/call.js";
import type { Event } from "../../task/log.js";
import { initialStatus } from "../../task/status.js";
import { brief } from "../../task/text.js";
import { startOptions } from "../../task/workflow.js";
import type { TaskState } from "../../workflows/state.js";
import { type History, readHistory } from "./history.js";
import { countsIn, eventsUpTo, placeIn, sealedStatus } from "./log.js";
import { oldRun, terminate, type Upgrader } from "./upgrader.js";

/** The activities with which version 0.1 learned and replayed routines. Of single tasks, only scheduled ones had them. */
const GONE = ["beginReplay", "beginSignIn", "rewind", "retire", "learn"];

const WHY = "Deskhand was upgraded.";

const Allowance = z.object({ turns: z.number(), usd: z.number() });

/** Both the result of `begin` and the state of a later run have this shape. */
const Known = z.object({
  plan: z.object({
    goal: z.string(),
    limits: Allowance.extend({ wait: z.string(), waitMs: z.number() }),
    hasChecks: z.boolean(),
    hasSecrets: z.boolean(),
    notifies: z.boolean(),
    profile: z.string().optional(),
  }),
  allowance: Allowance.optional(),
  loss: z.object({ doubt: z.object({ calls: z.string(), mayCommit: z.boolean() }).optional() }).optional(),
});
const Continued = z.object({ continued: Known });

/** Gives a task whose history no longer replays a new run, in which it has lost its desktop. Any other just goes on. */
export async function restartTask(upgrader: Upgrader, id: string): Promise<void> {
  const { client, store } = upgrader;
  const run = await oldRun(client, id);
  if (!run || run.closeTime) return;
  const history = await readHistory(client, run);
  const at = placeIn(history);
  if (!at || !history.activities.some(({ name }) => GONE.includes(name))) return;
  if (await sealedStatus(store, id)) return terminate(client, run);

  const state = stateOf(history, at, await eventsUpTo(store, at));
  if (history.isCancelled) {
    await upgrader.end(at, { ...state.status, state: "cancelled" });
    return terminate(client, run);
  }
  state.status.sessions++;
  const options = startOptions(state.status, state.plan.goal);
  // Another worker may have started the new run meanwhile, and that one must not be replaced.
  if (!(await oldRun(client, id))) return;
  await client.workflow.start("task", {
    ...options,
    memo: { ...options.memo, head: at.cursor.head, started: run.memo?.started },
    taskQueue: run.taskQueue,
    args: [{ continued: state }],
    // One request ends the old run and starts the new, so no kill leaves the task without one.
    workflowIdReusePolicy: "ALLOW_DUPLICATE",
    workflowIdConflictPolicy: "TERMINATE_EXISTING",
  });
}

function stateOf(
  { input, activities }: History,
  { cursor, backlog }: LogPosition,
  events: Event[],
): TaskState {
  const begun = activities.find(({ name }) => name === "begin")?.result;
  const { plan, allowance, loss } = Continued.safeParse(input).data?.continued ?? Known.parse(begun);
  const isPaused = events.findLast(({ kind }) => kind === "pause" || kind === "resume")?.kind === "pause";
  return {
    plan,
    status: { ...initialStatus(cursor.task), ...countsIn(events) },
    cursor,
    backlog: [...backlog, { kind: "lost", why: WHY }],
    loss: { kind: "lost", why: WHY, doubt: doubtIn(events) ?? loss?.doubt },
    // A person who has raised a limit during this session is asked once more.
    allowance: allowance ?? { turns: plan.limits.turns, usd: plan.limits.usd },
    epoch: 0,
    pausedAt: isPaused ? Date.now() : undefined,
    requests: events.filter(({ kind }) => kind === "request").length,
    failedFinishes: 0,
    sessionsWithoutTurn: 1,
  };
}

/** What may have been done without a result in the log. The guard's journal, which knows, may be on another host. */
function doubtIn(events: Event[]): Doubt | undefined {
  const session = events.findLast((event) => event.kind === "session");
  if (session?.routine?.signsIn === false) return { calls: "the steps of a routine", mayCommit: true };
  const turn = events.slice(events.findLastIndex(({ kind }) => kind === "reply" || kind === "session"));
  const answered = turn.flatMap((event) => (event.kind === "results" ? event.results : [])).length;
  const open = (turn[0]?.kind === "reply" ? turn[0].calls.slice(answered) : []).filter(
    (call) => !actionsOf([call]).every(isReadOnly),
  );
  if (open.length === 0) return undefined;
  const calls = brief(open.map((call) => brief(describeCall(call))).join(", "), 1000);
  return { calls, mayCommit: actionsOf(open).some(mayCommit) };
}
