import { resolve } from "node:path";
import {
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  ScheduleNotFoundError,
  ServiceError,
} from "@temporalio/client";
import { rootCause } from "@temporalio/common";
import { z } from "zod";
import type { Catalog } from "../conversation/catalog.js";
import { hostQueueOf } from "../settings/home.js";
import { jobFile } from "../store/jobs.js";
import { InputError } from "../task/errors.js";
import { checkId, slugOf } from "../task/id.js";
import { Job, runOf, SCHEDULE_PREFIX, type ScheduleInput } from "../task/schedule.js";
import type { TaskFile } from "../task/spec.js";
import { WORKFLOW_TASK_TIMEOUT_MS } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import type { Schedule, ScheduleCommand, ScheduleOptions } from "./client.js";
import { Refused } from "./errors.js";
import { preflight, preflightBatch } from "./preflight.js";
import { withRoutine } from "./routine-file.js";

type OptionsWithHome = ScheduleOptions & { home: string };

/** gRPC's `INVALID_ARGUMENT`. */
const INVALID = 3;

/** Temporal keeps a cron line only in its own parsed form. */
const Memo = z.object({ cron: z.string(), timezone: z.string(), out: z.string() });

/** Finds every mistake that can be found without connecting to anything. */
export async function preflightSchedule(task: TaskFile, options: OptionsWithHome, catalog: Catalog) {
  const { cron, table } = options;
  const timezone = zoneOf(options.timezone);
  // Temporal also accepts fields for seconds and years, so a typo could start a run every second.
  if (!/^(@\w+( \w+)?|(\S+\s+){4}\S+)$/.test(cron.trim())) {
    throw new InputError(
      `--cron takes minute, hour, day, month and weekday, as in "0 7 * * MON", not "${cron}".`,
    );
  }
  const { spec: fields } = withRoutine(task);
  const file = { ...fields, files: fields.files.map((path) => resolve(path)) };
  if (table !== undefined) await preflightBatch(file, table, options, catalog);
  const spec = table === undefined ? await preflight(file, options.inputs ?? {}, catalog) : file;
  const id = options.id ?? slugOf(spec.name);
  checkId(`${id}-2000-01-01T000000Z`);
  return {
    id,
    timezone,
    job: Job.parse({
      cron,
      timezone,
      spec,
      table: table && resolve(table),
      options,
      out: resolve(options.out),
    }),
  };
}

export async function addSchedule(
  { temporal, queue, catalog }: Backend,
  task: TaskFile,
  options: OptionsWithHome,
): Promise<Schedule> {
  const { cron, home } = options;
  const { id, timezone, job } = await preflightSchedule(task, options, catalog);
  const input: ScheduleInput = { schedule: id, hostQueue: hostQueueOf(queue, home) };
  const handle = await temporal.schedule
    .create({
      scheduleId: id,
      spec: { cronExpressions: [cron], timezone },
      action: {
        type: "startWorkflow",
        workflowType: "scheduled",
        workflowId: SCHEDULE_PREFIX + id,
        taskQueue: queue,
        args: [input],
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      },
      policies: { overlap: "SKIP" },
      memo: { cron, timezone, out: job.out },
      // It stays paused until its job is written. The job is written second, so that it cannot overwrite that of an
      // existing schedule.
      state: { paused: true },
    })
    .catch((error: unknown) => {
      throw refusal(error, id, cron);
    });
  await jobFile(home, id).write(job);
  await handle.unpause("Added.");
  const added = describe(await handle.describe());
  if (added.next) return added;
  await removeSchedule({ temporal }, id, home);
  throw new InputError(`--cron "${cron}" names a day that never comes.`);
}

function zoneOf(timeZone: string | undefined): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new InputError(`--timezone takes a name such as Europe/Berlin, not "${timeZone}".`);
  }
}

function refusal(error: unknown, id: string, cron: string): unknown {
  if (error instanceof ScheduleAlreadyRunning) {
    return new InputError(`There is a schedule ${id} already. Remove it first, or choose another --id.`);
  }
  const isInvalid =
    error instanceof TypeError ||
    (error instanceof ServiceError &&
      isGrpcServiceError(error.cause) &&
      error.cause.code.valueOf() === INVALID);
  return isInvalid ? new InputError(`--cron "${cron}" is not valid: ${rootCause(error)}`) : error;
}

export async function listSchedules({ temporal }: Backend): Promise<Schedule[]> {
  const schedules: Schedule[] = [];
  for await (const { scheduleId, memo } of temporal.schedule.list()) {
    // A listing lags behind what has just been added, run or removed.
    const now =
      Memo.safeParse(memo).success &&
      (await temporal.schedule.getHandle(scheduleId).describe().catch(ignoreNotFound));
    if (now) schedules.push(describe(now));
  }
  return schedules.sort((a, b) => a.id.localeCompare(b.id));
}

function ignoreNotFound(error: unknown): undefined {
  if (error instanceof ScheduleNotFoundError) return undefined;
  throw error;
}

function describe({ scheduleId: id, memo, info, state }: ScheduleDescription): Schedule {
  const last = info.recentActions.at(-1)?.action.workflow.workflowId;
  return {
    id,
    ...Memo.parse(memo),
    next: info.nextActionTimes[0]?.toISOString() ?? null,
    paused: state.paused,
    last: last ? runOf(last) : null,
  };
}

/** Throws for a schedule that is not Deskhand's. */
async function find({ temporal }: Pick<Backend, "temporal">, id: string) {
  const handle = temporal.schedule.getHandle(id);
  const found = await handle.describe().catch(ignoreNotFound);
  if (!found || !Memo.safeParse(found.memo).success)
    throw new Refused(`There is no schedule ${id}. "deskhand schedule list" shows them.`);
  return { handle, info: found.info };
}

export async function steerSchedule(backend: Backend, id: string, order: ScheduleCommand): Promise<void> {
  const { handle, info } = await find(backend, id);
  if (order === "pause") return handle.pause("Paused.");
  if (order === "resume") return handle.unpause("Resumed.");
  const open = info.runningActions[0]?.workflow.workflowId;
  if (open) throw new Refused(`The run ${runOf(open)} is still under way, so no other is started.`);
  // By default, a triggered run would overlap one that has begun since.
  await handle.trigger("SKIP");
}

/** A run that is under way goes on, and its files can be fetched by its id. */
export async function removeSchedule(
  backend: Pick<Backend, "temporal">,
  id: string,
  home: string,
): Promise<void> {
  await (await find(backend, id)).handle.delete();
  await jobFile(home, id).remove();
}
