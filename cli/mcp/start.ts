import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Deskhand, Task } from "../../client/client.js";
import { UnknownTask } from "../../client/errors.js";
import { InputError } from "../../task/errors.js";
import type { Spec } from "../../task/spec.js";
import type { Status } from "../../task/status.js";
import { checkLimits, type Limits } from "./limits.js";

/** A worker begins a task in a fraction of this. Without one, the status says so. */
const BEGIN_MS = 5000;
const POLL_MS = 100;

export interface StartRequest {
  prefix: string;
  key: string;
  spec: Spec;
  inputs: Spec["inputs"];
  limits: Limits;
}

/** Starts a task unless its key has been used. A key that was used for other work is an error. */
export async function startTaskOnce(deskhand: Deskhand, request: StartRequest): Promise<Task> {
  const { prefix, key, spec, inputs, limits } = request;
  const id = prefix + key;
  const earlier = await statusIfKnown(deskhand.task(id));
  if (earlier?.batch) throw keyInUse(request, "is a batch");
  if (!earlier) await checkLimits(deskhand, prefix, limits);

  const task = await deskhand.start(spec, { id, inputs });
  const begun = await specOf(task);
  if (
    begun &&
    (begun.goal !== spec.goal || !isDeepStrictEqual(begun.inputs, { ...spec.inputs, ...inputs }))
  ) {
    throw keyInUse(request, "has another goal or other inputs");
  }
  return task;
}

export function keyInUse({ prefix, key }: StartRequest, difference: string): InputError {
  return new InputError(
    `The key ${key} belongs to ${prefix}${key}, which ${difference}. Nothing was started.`,
  );
}

export function statusIfKnown(task: Task): Promise<Status | undefined> {
  return task.status().catch((error: unknown) => {
    if (error instanceof UnknownTask) return undefined;
    throw error;
  });
}

async function specOf(task: Task): Promise<Spec | undefined> {
  for (const deadline = Date.now() + BEGIN_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const origin = await task.origin();
    if (origin?.event.kind === "task") return origin.event.spec;
  }
  return undefined;
}
