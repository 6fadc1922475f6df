import type { Listed } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import { endedRows } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { brief, dollars } from "../../task/text.js";
import { withDeskhand } from "../connect.js";
import { clockTime, type Output, print, table } from "../terminal.js";
import { type AttendOptions, attend } from "../watch/attend.js";
import { attendBatch, printBatch } from "../watch/batch.js";
import { checkOut } from "../watch/files.js";
import { summary } from "../watch/summary.js";

const MAX_LISTED = 10_000;

export async function wait(settings: Settings, id: string, options: AttendOptions): Promise<number> {
  checkOut(options.out);
  return withDeskhand(settings, async (deskhand) => {
    const task = deskhand.task(id);
    return (await task.status()).batch
      ? attendBatch(settings, deskhand.batch(id), options)
      : attend(settings, task, options);
  });
}

export async function status(settings: Settings, id: string, options: Output): Promise<void> {
  await withDeskhand(settings, async (deskhand) => {
    const now = await deskhand.task(id).status();
    if (now.batch) await printBatch(settings, deskhand.batch(id), now, options);
    else print(options, now, summary(settings, now));
  });
}

export async function list(settings: Settings, options: Output & { waiting?: boolean; limit: string }) {
  const limit = Number(options.limit);
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LISTED) {
    throw new InputError(`--limit takes a whole number from 1 to ${MAX_LISTED}, not "${options.limit}".`);
  }
  const state = options.waiting ? "waiting" : undefined;
  const { tasks, next } = await withDeskhand(settings, (deskhand) => deskhand.list({ state, limit }));
  const rows = table([["ID", "STATE", "STARTED", "COST", "GOAL"], ...tasks.map(row)]);
  const none = options.waiting ? "No task waits for a person." : "No tasks yet.";
  print(options, tasks, tasks.length === 0 ? none : rows + (next ? "\nFor older ones, raise --limit." : ""));
}

function row({ id, state, started, usd, goal, pending, batch }: Listed): string[] {
  const need = pending ? `\n${pending.id} (${pending.kind}): ${brief(pending.text, 60)}` : "";
  return [
    id,
    state,
    clockTime(started),
    dollars(usd),
    brief(batch ? `${endedRows(batch)}/${batch.total} rows: ${goal}` : goal, 60) + need,
  ];
}
