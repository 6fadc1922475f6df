import type { BetaTool, BetaToolUnion } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { z } from "zod";
import { MEMBERS, type Size } from "../task/action.js";
import { appNames } from "../task/apps.js";
import type { DelegatedTool } from "../task/call.js";
import type { SessionConfig } from "../task/session-config.js";
import type { Spec } from "../task/spec.js";
import { asProperty } from "./output.js";

export const TOOLSET = "computer_toolset_20260801";
export const EDITOR = "str_replace_based_edit_tool";

interface Dialect {
  members: string[];
  betas: string[];
  entry(members: string[], view: Size): BetaToolUnion;
}

function oneTool({ width, height }: Size) {
  return { name: "computer", display_width_px: width, display_height_px: height } as const;
}

/** The older versions cannot disable any member except zoom, so for them `disable` is enforced when a call is read. */
export const DIALECTS: Record<SessionConfig["computer"], Dialect> = {
  [TOOLSET]: {
    members: MEMBERS,
    betas: [],
    entry(members) {
      const off = MEMBERS.filter((member) => !members.includes(member));
      const configs = Object.fromEntries(off.map((member) => [member, { enabled: false }]));
      return { type: TOOLSET, ...(off.length > 0 && { configs }) };
    },
  },
  computer_20251124: {
    members: MEMBERS,
    betas: ["computer-use-2025-11-24"],
    entry: (members, view) => ({
      type: "computer_20251124",
      ...oneTool(view),
      enable_zoom: members.includes("zoom"),
    }),
  },
  computer_20250124: {
    members: MEMBERS.filter((member) => member !== "zoom"),
    betas: ["computer-use-2025-01-24"],
    entry: (_members, view) => ({ type: "computer_20250124", ...oneTool(view) }),
  },
};

/**
 * Messages are limited because they travel through Temporal, and notes because they are paid for on every turn of a
 * session.
 */
const MESSAGE_LENGTH = 10_000;
export const NOTES_LENGTH = 20_000;

const MAX_STEPS = 200;
const ROUTINE_LENGTH = 100_000;

const words = (length: number) => z.string().trim().min(1).max(length);

/** The inputs of our own tools. The model's schemas are made from these, so the two cannot differ. */
export const INPUTS = {
  finish: z.object({
    success: z.boolean().describe("True only if you saw that the whole goal is met."),
    summary: z.string().max(MESSAGE_LENGTH).describe("What was done, or what stands in the way."),
    output: z.unknown().optional().describe("Data that the goal asks for."),
  }),
  request_approval: z.object({
    action: words(MESSAGE_LENGTH).describe("Exactly what you are about to do, with the values at stake."),
  }),
  ask_human: z.object({ question: words(MESSAGE_LENGTH) }),
  save_progress: z.object({ notes: words(NOTES_LENGTH) }),
  read_page: z.object({}),
  run_steps: z.object({ steps: z.array(z.looseObject({})).min(1).max(MAX_STEPS) }),
  try_routine: z.object({
    routine: words(ROUTINE_LENGTH)
      .optional()
      .describe(
        "The routine, as YAML. Name every part, but leave out any signIn, lookUp or steps that stay as in the latest one. Leave all out to run that again.",
      ),
    save: z
      .boolean()
      .default(false)
      .describe("False stops before the next save and shows you the form. True does all parts."),
  }),
  open: openInput(),
};

function openInput(apps?: string[]) {
  const description = `A URL, the path of a file in ~/work, or one of: ${appNames(apps).join(", ")}.`;
  return z.object({ target: words(MESSAGE_LENGTH).describe(description) });
}

function ownTool(name: string, input: z.ZodObject, description: string, overrides = {}): BetaTool {
  const { properties, required = [] } = z.toJSONSchema(input, { io: "input" });
  return {
    name,
    description,
    input_schema: { type: "object", properties: { ...properties, ...overrides }, required },
  };
}

type NamedTool = Extract<BetaToolUnion, { name: string }>;

/** The tools of a task, besides the computer. */
export function taskTools({ tools, output, apps }: Spec, delegated: DelegatedTool[]): NamedTool[] {
  const bash: NamedTool = { type: "bash_20250124", name: "bash" };
  const editor: NamedTool = { type: "text_editor_20250728", name: EDITOR };
  return [
    ...(tools.includes("bash") ? [bash] : []),
    ...(tools.includes("editor") ? [editor] : []),
    ownTool("open", openInput(apps), "Opens a web page, a file or an app, and returns a screenshot."),
    ownTool(
      "read_page",
      INPUTS.read_page,
      "Gives the web page's text, controls and tables, each with a target for run_steps.",
    ),
    ownTool(
      "run_steps",
      INPUTS.run_steps,
      "Runs steps in order until one fails, and gives the page that they leave, as read_page does.",
    ),
    ...delegated.map((name) =>
      ownTool(
        name,
        INPUTS[name],
        "Checks a routine, and runs it on this row from a fresh page. It passes over the parts that are done.",
      ),
    ),
    ownTool(
      "request_approval",
      INPUTS.request_approval,
      "Asks a person to approve a step before you take it, and waits for the decision.",
    ),
    ownTool(
      "ask_human",
      INPUTS.ask_human,
      "Asks a person a question and waits for the answer, maybe for hours.",
    ),
    ownTool(
      "save_progress",
      INPUTS.save_progress,
      "Hands your notes to the next session of this task. Call it only when you are asked to.",
    ),
    ownTool(
      "finish",
      INPUTS.finish,
      "Ends the task, as a success or a failure. The task's checks then run, and one that fails comes back " +
        `as this call's error.${output ? " A success needs `output`." : ""}`,
      output && { output: asProperty(output) },
    ),
  ];
}

/** The tools of a `look` check, besides the computer. */
export function lookTools(): NamedTool[] {
  const verdict = z.object({
    success: z.boolean().describe("True only if the screen shows that the statement holds."),
    summary: INPUTS.finish.shape.summary.describe("What you saw that settles it, in a sentence or two."),
  });
  return [ownTool("finish", verdict, "Gives your verdict.")];
}
