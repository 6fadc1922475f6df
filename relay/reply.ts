import { parse } from "yaml";
import { z } from "zod";
import { type Body, enabledMembers, toolsetOf } from "../demo/scripted-model/body.js";
import type { Call, Reply } from "../demo/scripted-model/index.js";
import { MEMBERS, Member } from "../task/action.js";

const Item = z
  .strictObject({
    tool: z.string().optional(),
    input: z.record(z.string(), z.unknown()).nullish(),
    say: z.string().optional(),
  })
  .refine(({ tool, input, say }) => tool ?? (say && !input), "An item needs `tool`, or `say` alone");

const Items = z.array(Item).min(1, "The reply is empty");

/** Reads what a person wrote as an answer to `body`. Throws an error that says what is wrong with it. */
export function parseReply(written: string, body: Body): Reply {
  const items = check(Items, [parse(written) ?? []].flat());
  const calls = items.flatMap(({ tool, input }) => (tool ? [callOf(tool, input ?? {}, body)] : []));
  if (calls.length > 1 && body.tool_choice?.disable_parallel_tool_use) {
    throw new Error("This request allows only one call.");
  }
  return { text: items.flatMap(({ say }) => say ?? []).join("\n"), calls };
}

function callOf(tool: string, input: Record<string, unknown>, body: Body): Call {
  const named = body.tools.flatMap((one) => ("name" in one ? [one.name] : []));
  if (named.includes(tool)) return { tool, input };
  const toolset = toolsetOf(body);
  const members = toolset ? enabledMembers(toolset) : named.includes("computer") ? MEMBERS : [];
  if (members.includes(tool)) return check(Member, { ...input, action: tool }, `The input of ${tool}:\n`);
  throw new Error(`This request has no tool "${tool}". It has: ${[...members, ...named].join(", ")}.`);
}

function check<T>(schema: z.ZodType<T>, value: unknown, heading = ""): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new Error(heading + z.prettifyError(result.error));
  return result.data;
}
