import { z } from "zod";
import type { Deskhand } from "../client/index.js";
import { Spec } from "../task/spec.js";
import { inputs, SentForm, text, words } from "./form.js";

const Fields = z.object({ goal: text, open: text, allow: words, hold: text, taskFile: text, inputs });

/** Starts the task that the page's form describes, and returns its id. */
export function startFromForm(deskhand: Deskhand, request: Request): Promise<string> {
  return SentForm.read(request, async (form) => {
    const { goal, open, allow, hold, taskFile, inputs } = Fields.parse(form.fields);
    const task = taskFile
      ? await form.task(taskFile)
      : Spec.parse({ goal, open: open || undefined, allow, approve: { requests: hold ? "writes" : [] } });
    const attached = form.paths.map((path) => form.locate(path.replace(/\/.*/s, "")));
    const files = [...new Set([...[task.files ?? []].flat(), ...attached])];
    return (await deskhand.start({ ...task, files }, { inputs, id: form.idFor(task.name) })).id;
  });
}
