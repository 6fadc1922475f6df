import type { Task } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import type { Receipt } from "../../task/signals.js";
import { withDeskhand } from "../connect.js";
import { type Output, print } from "../terminal.js";
import { userName } from "../user.js";

interface Options extends Output {
  by?: string;
  note?: string;
  always?: boolean;
}

const NOT_DONE = {
  none: "The task is so already, and nothing has changed.",
  queued: 'No worker answers. This is kept, and takes effect when one starts: "deskhand up" starts one.',
};

export function approve(settings: Settings, id: string, request: string, options: Options) {
  const { note, always } = options;
  return steer(
    settings,
    id,
    options,
    `Approved ${request}${always ? ", and all of its kind" : ""}.`,
    (task, by) => task.approve(request, { by, note, always }),
  );
}

export function deny(settings: Settings, id: string, request: string, options: Options) {
  const { note } = options;
  return steer(settings, id, options, `Denied ${request}.`, (task, by) => task.deny(request, { by, note }));
}

export function answer(settings: Settings, id: string, request: string, text: string, options: Options) {
  return steer(settings, id, options, `Answered ${request}.`, (task, by) =>
    task.answer(request, text, { by }),
  );
}

export function tell(settings: Settings, id: string, text: string, options: Options) {
  return steer(settings, id, options, "The model will read it next turn.", (task, by) =>
    task.tell(text, { by }),
  );
}

export function pause(settings: Settings, id: string, options: Options) {
  return steer(settings, id, options, `Pausing ${id}.`, (task, by) => task.pause({ by }));
}

export function resume(settings: Settings, id: string, options: Options) {
  return steer(settings, id, options, `Resuming ${id}.`, (task, by) => task.resume({ by }));
}

export function cancel(settings: Settings, id: string, options: Options) {
  return steer(settings, id, options, `Cancelling ${id}.`, (task, by) => task.cancel({ by }));
}

/** Under --json, the result is the task's status just afterwards. */
function steer(
  settings: Settings,
  id: string,
  options: Options,
  done: string,
  act: (task: Task, by: string) => Promise<Receipt | void>,
): Promise<void> {
  return withDeskhand(settings, async (deskhand) => {
    const task = deskhand.task(id);
    const { effect = "done" } = (await act(task, options.by ?? userName())) ?? {};
    print(options, options.json && (await task.status()), { done, ...NOT_DONE }[effect]);
  });
}
