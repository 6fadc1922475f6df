import type { Deskhand, Listed } from "../../client/client.js";
import { InputError } from "../../task/errors.js";
import { hasEnded } from "../../task/status.js";
import { dollars } from "../../task/text.js";

/** What the server's owner allows, on top of what each task file does. */
export interface Limits {
  /** Nothing starts once the folder's tasks and batches of the last 24 hours have cost this much. */
  dailyUsd: number;
  /** A batch waits for a person once it has cost this much. Default: its task file's `limits.usd`. */
  batchUsd: number | undefined;
}

/** Each task has a budget of its own, so an agent in a loop must not start them without end. A batch counts as one. */
export const MAX_OPEN_TASKS = 10;
const DAY_MS = 86_400_000;

/** Throws an `InputError` if the folder with this prefix may start nothing more at present. */
export async function checkLimits(deskhand: Deskhand, prefix: string, { dailyUsd }: Limits): Promise<void> {
  const since = new Date(Date.now() - DAY_MS).toISOString();
  const counts = ({ state, started }: Listed) => !hasEnded(state) || started > since;
  const recent: Listed[] = [];
  let page: string | undefined;
  do {
    const { tasks, next } = await deskhand.list({ prefix, page, limit: 200 });
    recent.push(...tasks.filter(counts));
    page = tasks.some(counts) ? next : undefined;
  } while (page);

  if (recent.filter(({ state }) => !hasEnded(state)).length >= MAX_OPEN_TASKS)
    throw new InputError(
      `${MAX_OPEN_TASKS} tasks of this folder are under way. Start this one when one has ended.`,
    );
  const spent = recent.reduce((sum, { usd }) => sum + usd, 0);
  if (spent >= dailyUsd)
    throw new InputError(
      `This folder's tasks have cost ${dollars(spent)} in 24 hours, and their limit is ${dollars(dailyUsd)}. Tell your user, who can raise it with --usd.`,
    );
}
