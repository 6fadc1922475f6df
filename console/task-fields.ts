import { z } from "zod";
import type { SavedTask } from "../client/index.js";
import { Spec } from "../task/spec.js";
import { placeholders } from "../task/template.js";
import { lines, text, words } from "./form.js";

/** What the form for a table shows of a task. */
export const TaskFields = z.object({
  name: text,
  goal: text,
  open: text,
  allow: words,
  hold: z.boolean(),
  except: lines,
  table: z.object({
    key: z.array(z.string()),
    lines: z.array(z.string()),
    types: z.record(z.string(), z.string()),
  }),
  /** The columns whose cells may be empty. */
  optional: z.array(z.string()),
});
export type TaskFields = Required<z.input<typeof TaskFields>>;

export function fieldsOf({ name, goal, open = "", allow, approve, table, inputs }: SavedTask): TaskFields {
  return {
    name,
    goal,
    open,
    allow: allow.join(", "),
    hold: approve.requests.length > 0,
    except: approve.except?.join("\n") ?? "",
    table: table ?? { key: [], lines: [], types: {} },
    optional: Object.keys(inputs).filter((input) => inputs[input] === ""),
  };
}

/** The task that the fields describe. It keeps all of `saved` that the form does not show. */
export function taskOf(
  { open, hold, except, optional, ...fields }: z.output<typeof TaskFields>,
  saved: SavedTask | undefined,
): Spec {
  const rules = saved?.approve.requests.length ? saved.approve.requests : "writes";
  const task = Spec.parse({
    ...saved,
    ...fields,
    open: open || undefined,
    approve: { ...saved?.approve, requests: hold ? rules : [], except },
    inputs: Object.fromEntries([
      ...Object.entries(saved?.inputs ?? {}).filter(([, value]) => value !== ""),
      ...optional.map((name) => [name, ""]),
    ]),
  });
  return { ...task, secrets: [...new Set([...task.secrets, ...placeholders(task).secrets])] };
}
