import type { Spec } from "../task/spec.js";
import type { Records } from "./records.js";
import type { Store } from "./store.js";

/**
 * Stores a task's `notify` URL separately, and returns the task with only the URL's origin. A webhook's path is a
 * secret, and the log and a batch's table are shown to people and exported.
 */
export async function setNotifyAside<Task extends Spec>(records: Records, spec: Task): Promise<Task> {
  if (spec.notify === undefined) return spec;
  await records.notify.write({ url: spec.notify });
  return { ...spec, notify: new URL(spec.notify).origin };
}

/** The whole `notify` URL of a task. A row uses the URL of its batch. */
export async function notifyUrl(store: Store, task: string): Promise<string | undefined> {
  const batch = (await store(task).records.start.read())?.batch;
  return (await store(batch ?? task).records.notify.read())?.url;
}
