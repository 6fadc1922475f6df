import { z } from "zod";
import { MEMBERS } from "../../task/action.js";
import { type Model, TOOLSET } from "./models.js";
import type { Platform } from "./platforms.js";
import { Refusal } from "./refusal.js";

const marked = { cache_control: z.strictObject({ type: z.literal("ephemeral") }).nullish() };

const Text = z.strictObject({
  type: z.literal("text"),
  text: z.string().regex(/\S/, "text content blocks must contain non-whitespace text"),
  citations: z.tuple([]).nullish(),
  ...marked,
});

const Image = z.strictObject({
  type: z.literal("image"),
  source: z.strictObject({
    type: z.literal("base64"),
    media_type: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
    data: z.string(),
  }),
  ...marked,
});
export type Image = z.infer<typeof Image>;

/** A list of blocks, for which a string is shorthand. */
function blocks<T extends z.ZodType>(block: T) {
  return z.preprocess((content) => {
    if (typeof content !== "string") return content;
    return content === "" ? [] : [{ type: "text", text: content }];
  }, z.array(block));
}

const ToolUse = z.strictObject({
  type: z.literal("tool_use"),
  id: z.string().regex(/^[\w-]+$/),
  name: z.string().min(1),
  input: z.record(z.string(), z.unknown()),
  toolset_name: z.string().nullish(),
  caller: z.strictObject({ type: z.literal("direct") }).optional(),
  ...marked,
});
export type ToolUse = z.infer<typeof ToolUse>;

const ToolResult = z.strictObject({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: blocks(z.discriminatedUnion("type", [Text, Image])).default([]),
  is_error: z.boolean().optional(),
  toolset_name: z.string().nullish(),
  ...marked,
});
export type ToolResult = z.infer<typeof ToolResult>;

const Thinking = z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() });

const Message = z.discriminatedUnion("role", [
  z.strictObject({
    role: z.literal("user"),
    content: blocks(z.discriminatedUnion("type", [Text, Image, ToolResult])),
  }),
  z.strictObject({
    role: z.literal("assistant"),
    content: blocks(z.discriminatedUnion("type", [Text, ToolUse, Thinking])),
  }),
]);
export type Message = z.infer<typeof Message>;
export type Block = Message["content"][number];

const legacy = {
  name: z.literal("computer"),
  display_width_px: z.int().positive(),
  display_height_px: z.int().positive(),
};

const Toolset = z.strictObject({
  type: z.literal(TOOLSET),
  configs: z.partialRecord(z.enum(MEMBERS), z.strictObject({ enabled: z.boolean() })).optional(),
});
export type Toolset = z.infer<typeof Toolset>;

const Tool = z.discriminatedUnion("type", [
  Toolset,
  z.strictObject({ type: z.literal("computer_20251124"), enable_zoom: z.boolean().optional(), ...legacy }),
  z.strictObject({ type: z.literal("computer_20250124"), ...legacy }),
  z.strictObject({ type: z.literal("bash_20250124"), name: z.literal("bash") }),
  z.strictObject({ type: z.literal("text_editor_20250728"), name: z.literal("str_replace_based_edit_tool") }),
  z.strictObject({
    type: z.literal("custom").optional(),
    name: z.string().regex(/^[\w-]{1,128}$/),
    description: z.string().optional(),
    input_schema: z.looseObject({ type: z.literal("object") }),
  }),
]);
export type Tool = z.infer<typeof Tool>;

function amount<const T extends string>(unit: T) {
  return z.strictObject({ type: z.literal(unit), value: z.int().min(0) });
}

const Clearing = z.strictObject({
  type: z.literal("clear_tool_uses_20250919"),
  trigger: amount("input_tokens"),
  keep: amount("tool_uses"),
  clear_at_least: amount("input_tokens").optional(),
  exclude_tools: z.array(z.string()).optional(),
});
export type Clearing = z.infer<typeof Clearing>;

/** The part of the API that Deskhand uses. Strict throughout: any other field is refused, never ignored. */
const Body = z.strictObject({
  model: z.string(),
  max_tokens: z.int().positive(),
  stream: z.literal(true),
  messages: z.array(Message).min(1),
  system: blocks(Text).default([]),
  tools: z.array(Tool).default([]),
  tool_choice: z
    .strictObject({ type: z.literal("auto"), disable_parallel_tool_use: z.boolean().optional() })
    .optional(),
  thinking: z.strictObject({ type: z.literal("adaptive"), display: z.literal("summarized") }).optional(),
  output_config: z.strictObject({ effort: z.string() }).optional(),
  context_management: z.strictObject({ edits: z.tuple([Clearing]) }).optional(),
});
export type Body = z.infer<typeof Body>;

/** A well-formed request, with all that decides which rules hold for it. */
export interface Request {
  body: Body;
  betas: string[];
  model: Model;
  platform: Platform;
}

export function parseBody(json: unknown): Body {
  const { data, error } = Body.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  if (issue?.code === "unrecognized_keys") {
    throw new Refusal(`${[...issue.path, issue.keys[0]].join(".")}: Extra inputs are not permitted`);
  }
  throw new Refusal(`${issue?.path.join(".")}: ${issue?.message}`);
}

export function toolsetOf(body: Body): Toolset | undefined {
  return body.tools.find((tool) => tool.type === TOOLSET);
}

export function enabledMembers({ configs }: Toolset): string[] {
  return MEMBERS.filter((member) => configs?.[member]?.enabled !== false);
}
