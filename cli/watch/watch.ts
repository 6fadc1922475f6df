import type { Task, Update } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import type { Image } from "../../task/log.js";
import { hasEnded, type Request, type Status } from "../../task/status.js";
import { brief } from "../../task/text.js";
import { narrator } from "./progress.js";
import { Prompt } from "./prompt.js";
import { presentRequest } from "./request.js";

interface WatchOptions {
  signal: AbortSignal;
  /** Return as soon as a person is needed. */
  pending?: boolean;
  /** Settles a request where there is no terminal to ask on. */
  unattended?: (request: Request) => Promise<void>;
  /** Is called with each update before it is printed. */
  before?: (update: Update) => void;
}

/** Shows a task's progress, and asks the person to decide its requests. Returns the last status seen. */
export async function watch(
  settings: Settings,
  task: Task,
  options: WatchOptions,
): Promise<Status | undefined> {
  const { signal, unattended } = options;
  const prompt = new Prompt();
  const narrate = narrator();
  const sights = new Map<string, Image>();
  let last: Status | undefined;
  let withdraw = async () => {};

  try {
    for await (const update of task.follow(signal)) {
      options.before?.(update);
      if (update.kind === "entry") {
        const { event } = update.entry;
        if (event.kind === "request" && event.sight)
          sights.set(event.request.id, event.sight.marked ?? event.sight.image);
        for (const line of narrate(event)) prompt.say(...line);
        continue;
      }
      const [before, { pending, reason, state }] = [last, update.status];
      last = update.status;
      if (options.pending && pending) break;
      if (reason && reason !== before?.reason && !hasEnded(state)) {
        prompt.say(`Held up: ${brief(reason, 500)}`, "yellow");
      }
      if (pending?.id !== before?.pending?.id) {
        await withdraw();
        if (pending)
          withdraw = presentRequest({ settings, task, prompt, unattended }, pending, sights.get(pending.id));
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await withdraw();
  }
  return last;
}
