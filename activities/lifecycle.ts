import { activityInfo } from "@temporalio/activity";
import { LogWriter } from "../store/log-writer.js";
import { setNotifyAside } from "../store/notify.js";
import type { Store } from "../store/store.js";
import { InputError } from "../task/errors.js";
import { checkId } from "../task/id.js";
import type { Cursor, EventOf } from "../task/log.js";
import { parseSpec } from "../task/parse.js";
import { milliseconds } from "../task/spec.js";
import type { Status } from "../task/status.js";
import { fillSpec } from "../task/template.js";
import { brief } from "../task/text.js";
import type { TaskInput } from "../task/workflow.js";
import { filesToReturn } from "./checkpoint.js";
import { appendToLog, type Dependencies, type LogPosition } from "./context.js";

/** What the workflow's decisions need of the task file. */
export interface Plan {
  goal: string;
  limits: { turns: number; usd: number; wait: string; waitMs: number };
  hasChecks: boolean;
  hasSecrets: boolean;
  notifies: boolean;
  profile?: string;
}

/** `batch` is the one that the task is a row of. */
export async function beginLog(
  store: Store,
  id: string,
  origin: EventOf<"task">,
  { batch, run }: { batch?: string; run?: string } = {},
): Promise<{ cursor: Cursor; plan: Plan }> {
  const { spec } = origin;
  const log = LogWriter.begin(store(id), id, origin);
  const cursor = await log.commit();
  await log.store.records.start.write({ origin: cursor.origin, at: new Date().toISOString(), batch, run });
  const plan = {
    goal: brief(fillSpec(spec).goal, 200),
    limits: { ...spec.limits, waitMs: milliseconds(spec.limits.wait) },
    hasChecks: spec.checks.length > 0,
    hasSecrets: spec.secrets.length > 0,
    notifies: spec.notify !== undefined,
    profile: spec.profile,
  };
  return { cursor, plan };
}

export function createLifecycleActivities({ store }: Dependencies) {
  return {
    async begin(id: string, { task, files = [] }: TaskInput) {
      // Deskhand's client has already checked the id, but a parent workflow or Temporal's own tools may not have.
      checkId(id);
      const run = activityInfo().workflowExecution?.runId;
      const earlier = await store(id).records.start.read();
      if (earlier && earlier.run !== run)
        throw new InputError(`There has been a task ${id} already. Use another id.`);
      const spec = await setNotifyAside(store(id).records, parseSpec(task));
      if (spec.files.length > 0 && files.length === 0) {
        throw new InputError(
          `The task lists "files", but none were stored for it. Start it with the client library.`,
        );
      }
      return beginLog(store, id, { kind: "task", spec, files }, { run });
    },

    /** Stores the backlog, for when no other activity is due. */
    record: (at: LogPosition) => appendToLog(store, at, () => Promise.resolve()),

    /** Closes the log and returns the paths of the files that go back to the user. */
    end: (at: LogPosition, status: Status) =>
      appendToLog(store, at, async (log) => {
        const files = await filesToReturn(log);
        const paths = files.map(({ path }) => path);
        log.add({ kind: "end", status: { ...status, files: paths }, files });
        const { head } = await log.commit();
        await log.store.records.outcome.write({ head, state: status.state, at: new Date().toISOString() });
        return paths;
      }),
  };
}
