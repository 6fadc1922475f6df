import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Deskhand, Listed, Task } from "../../client/client.js";
import { UnknownTask } from "../../client/errors.js";
import { InputError } from "../../task/errors.js";
import type { Spec } from "../../task/spec.js";
import { hasEnded } from "../../task/status.js";
import { dollars } from "../../task/text.js";

/** Each task has a budget of its own, so an agent in a loop must not start them without end. */
export const MAX_OPEN_TASKS = 10;
const DAY_MS = 86_400_000;

/** A worker begins a task in a fraction of this. Without one, the status says so. */
const BEGIN_MS = 5000;
const POLL_MS = 100;

interface Order {
  prefix: string;
  key: string;
  spec: Spec;
  inputs: Spec["inputs"];
  dailyUsd: number;
}

/** Starts a task unless its key has been used. A key that was used for other work is an error. */
export async function startOnce(deskhand: Deskhand, order: Order): Promise<Task> {
  const { prefix, key, spec, inputs, dailyUsd } = order;
  const id = prefix + key;
  const limit = await limitReached(deskhand, prefix, dailyUsd);
  if (limit && !(await isKnown(deskhand.task(id)))) throw new InputError(limit);

  const task = await deskhand.start(spec, { id, inputs });
  const begun = await specOf(task);
  if (
    begun &&
    (begun.goal !== spec.goal || !isDeepStrictEqual(begun.inputs, { ...spec.inputs, ...inputs }))
  ) {
    throw new InputError(
      `The key ${key} belongs to ${id}, which has another goal or other inputs. Nothing was started.`,
    );
  }
  return task;
}

/** Why the folder may start no further task at present, if it may not. */
async function limitReached(
  deskhand: Deskhand,
  prefix: string,
  dailyUsd: number,
): Promise<string | undefined> {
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
    return `${MAX_OPEN_TASKS} tasks of this folder are under way. Start this one when one has ended.`;
  const spent = recent.reduce((sum, { usd }) => sum + usd, 0);
  if (spent < dailyUsd) return undefined;
  return `This folder's tasks have cost ${dollars(spent)} in 24 hours, and their limit is ${dollars(dailyUsd)}. Tell your user, who can raise it with --usd.`;
}

function isKnown(task: Task): Promise<boolean> {
  return task.status().then(
    () => true,
    (error: unknown) => {
      if (error instanceof UnknownTask) return false;
      throw error;
    },
  );
}

async function specOf(task: Task): Promise<Spec | undefined> {
  for (const deadline = Date.now() + BEGIN_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const origin = await task.origin();
    if (origin?.event.kind === "task") return origin.event.spec;
  }
  return undefined;
}
