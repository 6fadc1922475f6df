import type { Task } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import { hasEnded, type Status } from "../../task/status.js";
import { sayHowToFollow } from "../hints.js";
import { INTERRUPTED, interruption } from "../interruption.js";
import { type Output, print, say } from "../terminal.js";
import { fetchFiles } from "./files.js";
import { summary } from "./summary.js";
import { watch } from "./watch.js";

export interface AttendOptions extends Output {
  out?: string;
  /** Return as soon as a person is needed. */
  pending?: boolean;
}

/** Follows a task, and then reports on it. Ctrl-C detaches. Returns the exit status. */
export async function attend(settings: Settings, task: Task, options: AttendOptions): Promise<number> {
  const signal = interruption();
  const status = await watch(settings, task, { signal, pending: options.pending });
  if (status && !signal.aborted) return report(settings, task, status, options);
  return detached(settings, task.id, status, options);
}

export function detached(
  settings: Settings,
  id: string,
  status: Status | undefined,
  options: AttendOptions,
): number {
  say("\nDetached; the task goes on.");
  sayHowToFollow(settings, id, options.out);
  if (options.json) print(options, status ?? null, "");
  return INTERRUPTED;
}

/** Fetches the files of a task that has ended, prints its summary and returns the exit status. */
export async function report(settings: Settings, task: Task, status: Status, options: AttendOptions) {
  const hasFiles = hasEnded(status.state) && status.files.length > 0;
  const folder = hasFiles ? await fetchFiles(task, options.out) : undefined;
  say(folder && options.json ? `The files are in ${folder}` : "");
  print(options, status, summary(settings, status, folder));
  return exitStatus(status);
}

export function exitStatus({ state }: Status): number {
  return state === "failed" || state === "cancelled" ? 1 : 0;
}
