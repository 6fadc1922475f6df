import { mkdtempSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Task } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import { messageOf } from "../../task/errors.js";
import type { Decision, Image } from "../../task/log.js";
import { describeRequest, type Request } from "../../task/status.js";
import { howToDecide } from "../hints.js";
import { indent } from "../terminal.js";
import { userName } from "../user.js";
import { hasTerminal, type Prompt } from "./prompt.js";

interface Watcher {
  settings: Settings;
  task: Task;
  prompt: Prompt;
  unattended?: (request: Request) => Promise<void>;
}

/**
 * Shows a request, and prompts for a decision or prints the commands that give one. Progress goes on meanwhile. Returns
 * a function that withdraws the prompt and removes its screenshot.
 */
export function presentRequest(
  watcher: Watcher,
  request: Request,
  sight: Image | undefined,
): () => Promise<void> {
  const { settings, task, prompt, unattended } = watcher;
  const withdrawal = new AbortController();
  const folder = mkdtempSync(join(tmpdir(), "deskhand-screen-"));

  async function settle(): Promise<boolean> {
    prompt.say(`Request ${request.id} (${request.kind}) needs a person:`, "yellow");
    prompt.say(indent(describeRequest(request), "  │ "));
    if (sight) {
      const file = join(folder, sight.mediaType === "image/png" ? "screen.png" : "screen.jpg");
      await writeFile(file, await task.file(sight));
      prompt.say(`  The screen: ${file}`);
    }
    if (!hasTerminal()) {
      await unattended?.(request);
      return unattended !== undefined;
    }
    const decision = await prompt.ask(request, withdrawal.signal);
    if (decision) await send(task, decision);
    return decision !== undefined;
  }

  const done = settle()
    .catch((error: unknown) => prompt.say(`  ${messageOf(error)}`, "red"))
    .then((settled) => {
      if (settled || withdrawal.signal.aborted) return;
      prompt.say(`  To decide:\n${indent(howToDecide(settings, task.id, request), "    ")}`);
    });

  return async () => {
    withdrawal.abort();
    await done;
    await rm(folder, { recursive: true, force: true });
  };
}

function send(task: Task, { request, verdict, text, always }: Decision): Promise<unknown> {
  const by = userName();
  return verdict === "answer"
    ? task.answer(request, text ?? "", { by })
    : task[verdict](request, { by, note: text, ...(always && { always }) });
}
