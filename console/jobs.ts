import { Hono } from "hono";
import pMap from "p-map";
import { z } from "zod";
import type { Deskhand, Listed, Schedule } from "../client/index.js";
import { slugOf } from "../task/id.js";
import { isRunOf } from "../task/schedule.js";
import { routineRoutes } from "./routines.js";
import { checkTable, startTable } from "./tables.js";
import { fieldsOf, type TaskFields } from "./task-fields.js";

/** A saved task without what a viewer must not see, such as the path of its `notify` URL. */
export interface Saved {
  fields: TaskFields;
  files: string[];
}

export type ScheduleWithRuns = Schedule & { runs: Listed[] };

const RUNS_SHOWN = 10;

/** The same `nonce` starts one batch, however often it is sent. */
const Again = z.object({
  nonce: z.string().regex(/^[0-9a-f]{10}$/),
  retryFailed: z.stringbool().default(false),
});

/** The routes for tables, saved tasks, routines and schedules. */
export function jobRoutes(deskhand: Deskhand) {
  async function withRuns(schedule: Schedule): Promise<ScheduleWithRuns> {
    const { tasks } = await deskhand.list({ prefix: `${schedule.id}-2`, limit: RUNS_SHOWN });
    return { ...schedule, runs: tasks.filter(({ id }) => isRunOf(schedule.id, id)) };
  }

  return new Hono()
    .post("/tables/check", async (c) => c.json(await checkTable(deskhand, c.req.raw)))
    .post("/tables", async (c) => c.json(await startTable(deskhand, c.req.raw)))
    .post("/tables/:id/again", async (c) => {
      const { nonce, retryFailed } = Again.parse(c.req.query());
      const batch = deskhand.batch(c.req.param("id"));
      const origin = (await batch.origin())?.event;
      const id = `${slugOf(`batch ${origin?.kind === "task" ? origin.spec.name : ""}`)}-${nonce}`;
      return c.json({ id: (await batch.runAgain({ id, retryFailed })).id });
    })
    .get("/saved", async (c) => {
      const tasks = await (await deskhand.savedTasks()).all();
      return c.json(tasks.map((task): Saved => ({ fields: fieldsOf(task), files: task.files })));
    })
    .post("/saved/:name/remove", async (c) => {
      await (await deskhand.savedTasks()).remove(c.req.param("name"));
      return c.json({});
    })
    .route("/routines", routineRoutes(deskhand))
    .get("/schedules", async (c) =>
      c.json<object>(await pMap(await deskhand.schedules(), withRuns, { concurrency: 4 })),
    )
    .post("/schedules/:id/:command", async (c) => {
      await deskhand.steerSchedule(
        c.req.param("id"),
        z.enum(["pause", "resume", "run"]).parse(c.req.param("command")),
      );
      return c.json({});
    });
}
