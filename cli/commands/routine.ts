import type { TaskRecords } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../task/errors.js";
import { withDeskhand } from "../connect.js";
import { type Output, print, say, table } from "../terminal.js";
import { namedTask } from "./batch.js";

async function withRecords<T>(
  settings: Settings,
  file: string,
  use: (records: TaskRecords) => Promise<T>,
): Promise<T> {
  const task = await namedTask(file);
  return withDeskhand(settings, async (deskhand) => use(await deskhand.records(task)));
}

export async function show(settings: Settings, file: string, options: Output): Promise<void> {
  const found = await withRecords(settings, file, (records) => records.routine());
  if (!found)
    throw new InputError(`${file} has no routine yet. The model writes one in the first row of a batch.`);
  if (found.isDraft) say("This is a draft: it has not done a whole row by itself yet.", "yellow");
  print(options, found.routine, found.yaml.trimEnd());
}

export async function forget(settings: Settings, file: string, options: Output): Promise<void> {
  await withRecords(settings, file, (records) => records.forgetRoutine());
  print(
    options,
    { forgotten: file },
    `Forgot the model's routine for ${file}, and the approvals of its saves.`,
  );
}

export async function listAllowed(settings: Settings, file: string, options: Output): Promise<void> {
  const allowed = await withRecords(settings, file, (records) => records.allowed());
  const rows = allowed.map(({ id, by = "", at, description }) => [id, by, at.slice(0, 10), description]);
  print(
    options,
    allowed,
    rows.length > 0 ? table([["ID", "BY", "ON", "REQUESTS"], ...rows]) : "Nothing is always allowed.",
  );
}

export async function removeAllowed(
  settings: Settings,
  file: string,
  id: string,
  options: Output,
): Promise<void> {
  await withRecords(settings, file, (records) => records.withdraw(id));
  print(options, { removed: id }, `Such requests wait for a person again, from the next row or task on.`);
}
