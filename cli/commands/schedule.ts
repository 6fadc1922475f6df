import type { Schedule } from "../../client/client.js";
import { preflightSchedule } from "../../client/schedules.js";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../task/errors.js";
import { reachServices, withDeskhand } from "../connect.js";
import { type TableFlags, tableOptionsFrom } from "../task-flags.js";
import { clockTime, type Output, print, say, table } from "../terminal.js";
import { checkOut } from "../watch/files.js";
import { namedTask, needsModel } from "./batch.js";
import { prepareHost } from "./run.js";

interface AddFlags extends TableFlags, Output {
  cron: string;
  timezone?: string;
  id?: string;
  out: string;
}

const ONLY_FOR_TABLES = [
  "key",
  "limit",
  "parallel",
  "usd",
  "retryFailed",
  "again",
  "allowTwins",
  "encoding",
  "sheet",
] as const;

export async function add(settings: Settings, file: string, rows: string | undefined, flags: AddFlags) {
  const stray = ONLY_FOR_TABLES.find((flag) => rows === undefined && flags[flag] !== undefined);
  if (stray)
    throw new InputError(
      `--${stray.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)} is for a schedule with a table.`,
    );
  const task = await namedTask(file);
  const { cron, timezone, id, out } = flags;
  const options = { ...tableOptionsFrom(flags), cron, timezone, id, out, table: rows, home: settings.home };
  const { job } = await preflightSchedule(task, options, settings.catalog);
  checkOut(out);
  await prepareHost(settings, job.spec, rows === undefined || needsModel(job.spec, options));

  const added = await withDeskhand(
    settings,
    (deskhand) => deskhand.addSchedule(task, options),
    reachServices(settings, true),
  );
  if (settings.temporal)
    say("Its runs need a worker on this machine, with this DESKHAND_HOME: deskhand worker");
  print(flags, added, `Schedule ${added.id} runs next at ${nextRun(added)}, and writes under ${added.out}`);
}

export async function list(settings: Settings, options: Output): Promise<void> {
  const schedules = await withDeskhand(settings, (deskhand) => deskhand.schedules());
  const rows = schedules.map((each) => [each.id, each.cron, nextRun(each), each.last ?? "", each.out]);
  print(
    options,
    schedules,
    rows.length > 0 ? table([["ID", "CRON", "NEXT", "LAST RUN", "OUT"], ...rows]) : "No schedules.",
  );
}

export async function remove(settings: Settings, id: string, options: Output): Promise<void> {
  await withDeskhand(settings, (deskhand) => deskhand.removeSchedule(id, { home: settings.home }));
  print(options, { removed: id }, `Removed the schedule ${id}.`);
}

function nextRun({ next, timezone, paused }: Schedule): string {
  if (paused) return "paused";
  return next ? `${clockTime(next, timezone)} ${timezone}` : "never";
}
