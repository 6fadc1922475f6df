import type { Spec } from "../task/spec.js";
import type { Records } from "./records.js";
import type { Store } from "./store.js";

/**
 * Stores a task's `notify` URL apart, and returns the task with only the URL's origin. A webhook's path is its
 * token, and the log and a batch's table are shown and exported.
 */
export async function setNotifyAside<Task extends Spec>(records: Records, spec: Task): Promise<Task> {
  if (spec.notify === undefined) return spec;
  await records.notify.write({ url: spec.notify });
  return { ...spec, notify: new URL(spec.notify).origin };
}

/** The whole URL. A row has its batch's. */
export async function notifyUrl(store: Store, task: string): Promise<string | undefined> {
  const batch = (await store(task).records.start.read())?.batch;
  return (await store(batch ?? task).records.notify.read())?.url;
}
