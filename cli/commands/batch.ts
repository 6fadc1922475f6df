import { parse } from "node:path";
import { preflightBatch } from "../../client/preflight.js";
import { readTaskFile } from "../../client/task-file.js";
import { uncheckedColumns } from "../../routines/review.js";
import type { Settings } from "../../settings/settings.js";
import { describeLeftOut } from "../../tables/body.js";
import type { TableOptions } from "../../task/batch.js";
import { checkId } from "../../task/id.js";
import { routineOf, type Spec } from "../../task/spec.js";
import { count } from "../../task/text.js";
import { reachServices, withDeskhand } from "../connect.js";
import { sayHowToFollow, sayWhereToWatch } from "../hints.js";
import { type TableFlags, tableOptionsFrom } from "../task-flags.js";
import { type Output, print, say } from "../terminal.js";
import { attendBatch, withRows } from "../watch/batch.js";
import { checkOut } from "../watch/files.js";
import { prepareHost } from "./run.js";

interface BatchFlags extends TableFlags, Output {
  detach?: boolean;
  id?: string;
  out?: string;
}

/** Rows are remembered under the task's name. A task without a name gets the name of its file. */
export async function namedTask(file: string) {
  const task = await readTaskFile(file);
  return { ...task, name: task.name ?? parse(file).name };
}

/** With a routine, a table needs no API key until one of its rows needs the model. */
export function needsModel(spec: Spec, { routine = true, dryRun }: TableOptions): boolean {
  return !routine || !(routineOf(spec) || dryRun) || spec.checks.some((check) => "look" in check);
}

export async function batch(
  settings: Settings,
  file: string,
  table: string,
  flags: BatchFlags,
): Promise<number> {
  const task = await namedTask(file);
  const options = { ...tableOptionsFrom(flags), id: flags.id };
  // Only the number of rows is kept, so that a large table does not stay in memory while the batch is followed.
  const { spec, total, leftOut } = await preflightBatch(task, table, options, settings.catalog).then(
    ({ spec, rows, leftOut }) => ({ spec, total: rows.length, leftOut }),
  );
  if (flags.id !== undefined) checkId(flags.id);
  checkOut(flags.out);
  await prepareHost(settings, spec, needsModel(spec, options));
  for (const sentence of describeLeftOut(leftOut)) say(sentence, "dim");
  const unchecked = uncheckedColumns(spec);
  if (unchecked.length > 0)
    say(
      `No look-up shows ${unchecked.join(", ")}. Such a value is checked in the form before the save, but not in the app afterwards.`,
      "dim",
    );

  return withDeskhand(
    settings,
    async (deskhand) => {
      const started = await deskhand.startBatch(task, table, options);
      say(`Batch ${started.id}: ${count(total, "row")}`, "bold");
      sayWhereToWatch(settings, started.id);
      if (!flags.detach) return attendBatch(settings, started, flags);
      sayHowToFollow(settings, started.id, flags.out);
      print(flags, flags.json && (await withRows(started, await started.status())), started.id);
      return 0;
    },
    reachServices(settings, true),
  );
}
