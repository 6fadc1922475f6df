import type { BetaContextManagementResponse } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Clearing } from "./body.js";
import { blockPart, type Part, tokensOf } from "./prompt.js";

/**
 * The prompt as the model gets it, and the report on what went. Goes through the conversation as it grew, clearing
 * wherever it passed the trigger. What was cleared thus stays cleared, and the prefix holds until the next time.
 */
export function clear(sent: Part[], { type, trigger, keep, clear_at_least, exclude_tools = [] }: Clearing) {
  const excluded = new Set<string>();
  const cleared = new Map<Part, Part>();
  /** Each result that is still whole, and what would replace it. */
  const whole: [Part, Part][] = [];
  let tokens = 0;

  for (const [index, part] of sent.entries()) {
    const { block, path, marks } = part;
    tokens += part.tokens;
    if (block?.type === "tool_use" && exclude_tools.includes(block.name)) excluded.add(block.id);
    if (block?.type !== "tool_result") continue;
    if (!excluded.has(block.tool_use_id)) {
      const stub = blockPart({ ...block, content: [{ type: "text", text: "[cleared]" }] }, path);
      whole.push([part, { ...part, ...stub, marks }]);
    }
    if (sent[index + 1]?.block?.type === "tool_result" || tokens <= trigger.value) continue;

    const old = whole.slice(0, Math.max(0, whole.length - keep.value));
    const saved = old.reduce((sum, [before, after]) => sum + before.tokens - after.tokens, 0);
    if (clear_at_least && saved < clear_at_least.value) continue;
    for (const [before, after] of whole.splice(0, old.length)) cleared.set(before, after);
    tokens -= saved;
  }

  const parts = sent.map((part) => cleared.get(part) ?? part);
  const edit = {
    type,
    cleared_tool_uses: cleared.size,
    cleared_input_tokens: tokensOf(sent) - tokensOf(parts),
  };
  const report: BetaContextManagementResponse = { applied_edits: cleared.size > 0 ? [edit] : [] };
  return { parts, report };
}
