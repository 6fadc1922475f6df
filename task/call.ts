import { z } from "zod";
import { Action, describeAction, isReadOnly, mayCommit } from "./action.js";

/** What the model asks for in one `tool_use` block, whichever tool version it used. */
export const Intent = z.discriminatedUnion("kind", [
  /** Coordinates are those of the model's screenshots. */
  z.object({ kind: z.literal("action"), action: Action }),
  z.object({
    kind: z.literal("finish"),
    success: z.boolean(),
    summary: z.string(),
    output: z.json().optional(),
    /** Only in logs of version 0.1. */
    repeatable: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("request_approval"), action: z.string() }),
  z.object({ kind: z.literal("ask_human"), question: z.string() }),
  z.object({ kind: z.literal("save_progress"), notes: z.string() }),
  z.object({ kind: z.literal("read_page") }),
  /** The steps are as the model wrote them. */
  z.object({ kind: z.literal("run_steps"), steps: z.json() }),
  z.object({ kind: z.literal("try_routine"), routine: z.string().optional(), save: z.boolean() }),
  /** `problem` tells the model what is allowed. */
  z.object({ kind: z.literal("invalid"), problem: z.string() }),
]);
export type Intent = z.infer<typeof Intent>;
export type Finish = Extract<Intent, { kind: "finish" }>;

/** The tools that the workflow answers. A session has them only if its workflow can. */
export type DelegatedTool = "try_routine";

export const Call = z.object({
  id: z.string(),
  name: z.string(),
  /** The block's `toolset_name`, which its result must echo. */
  toolset: z.string().optional(),
  intent: Intent,
});
export type Call = z.infer<typeof Call>;

export function describeCall({ name, intent }: Call): string {
  return intent.kind === "action" ? describeAction(intent.action) : name;
}

/** The actions among these calls, in order. */
export function actionsOf(calls: readonly Call[]): Action[] {
  return calls.flatMap(({ intent }) => (intent.kind === "action" ? [intent.action] : []));
}

export function givesInput({ intent }: Call): boolean {
  return intent.kind === "run_steps" || (intent.kind === "action" && !isReadOnly(intent.action));
}

/** Whether a call can make an application save or send something. */
export function callMayCommit({ intent }: Call): boolean {
  return intent.kind === "run_steps" || (intent.kind === "action" && mayCommit(intent.action));
}

export function isZoom({ intent }: Call): boolean {
  return intent.kind === "action" && intent.action.action === "zoom";
}
