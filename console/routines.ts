import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { type Deskhand, InputError, type TaskFile, type TaskRecords } from "../client/index.js";
import { routineOf } from "../task/spec.js";

export interface RoutinePage {
  name: string;
  current: Awaited<ReturnType<TaskRecords["routine"]>>;
  versions: Awaited<ReturnType<TaskRecords["versions"]>>;
  /** Absent where the task has changed so much that its routine no longer fits it. */
  unchecked?: string[] | undefined;
  allowed: Awaited<ReturnType<TaskRecords["allowed"]>>;
}

/** The stored routine and approvals of a saved task, or of a task or batch that has run. */
export function routineRoutes(deskhand: Deskhand) {
  async function taskOf(c: Context): Promise<TaskFile> {
    const { of, id = "" } = c.req.param();
    const origin = of === "tasks" ? (await deskhand.task(id).origin())?.event : undefined;
    const saved = of === "saved" ? await (await deskhand.savedTasks()).get(id) : undefined;
    const task = origin?.kind === "task" ? origin.spec : saved;
    if (!task) throw new HTTPException(404, { message: `There is no task ${id}.` });
    // A task that was started through Temporal may name a file on this machine as its routine.
    return { ...task, routine: routineOf(task) };
  }
  const recordsOf = async (c: Context) => deskhand.records(await taskOf(c));

  return new Hono()
    .basePath("/:of/:id")
    .get("/", async (c) => {
      const task = await taskOf(c);
      const records = await deskhand.records(task);
      const [current, versions, unchecked, allowed] = await Promise.all([
        records.routine(),
        records.versions(),
        records
          .unchecked()
          .catch((error: unknown) => (error instanceof InputError ? undefined : Promise.reject(error))),
        records.allowed(),
      ]);
      return c.json<object>({
        name: task.name ?? "",
        current,
        versions,
        unchecked,
        allowed,
      } satisfies RoutinePage);
    })
    .get("/routine.yaml", async (c) => {
      const found = await (await recordsOf(c)).routine();
      if (!found) throw new HTTPException(404, { message: "The task has no routine." });
      return c.body(found.yaml, 200, {
        "content-type": "application/yaml",
        "content-disposition": "attachment",
      });
    })
    .post("/forget", async (c) => {
      await (await recordsOf(c)).forgetRoutine();
      return c.json({});
    })
    .post("/allowed/:allowed/withdraw", async (c) => {
      await (await recordsOf(c)).withdraw(c.req.param("allowed"));
      return c.json({});
    });
}
