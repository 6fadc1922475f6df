import { type Block, enabledMembers, type Message, type Request, type ToolResult } from "./body.js";
import { checkKeywords } from "./keywords.js";
import { TOOLSET } from "./models.js";
import { demand } from "./refusal.js";

const BETAS: Record<string, string> = {
  computer_20251124: "computer-use-2025-11-24",
  computer_20250124: "computer-use-2025-01-24",
  context_management: "context-management-2025-06-27",
};

const HALT = "Not executed: an earlier computer action in this turn failed.";

/** Refuses what the schema alone cannot: fields that do not suit the model, the betas or each other. */
export function checkRules(request: Request): void {
  checkOptions(request);
  checkTools(request);
  checkMessages(request.body.messages);
  checkPairing(request.body.messages);
}

function demandBeta({ betas }: Request, path: string, feature: string): void {
  const beta = BETAS[feature];
  demand(!beta || betas.includes(beta), path, `${feature} needs the beta ${beta}`);
}

function checkOptions(request: Request): void {
  const { body, model } = request;
  const effort = body.output_config?.effort;
  demand(body.max_tokens <= model.maxOutputTokens, "max_tokens", `must be at most ${model.maxOutputTokens}`);
  demand(!effort || model.efforts.includes(effort), "output_config.effort", `this model lacks ${effort}`);
  demand(!body.thinking || model.thinks !== "never", "thinking.type", "this model lacks adaptive");
  if (body.context_management) demandBeta(request, "context_management", "context_management");
}

function checkTools(request: Request): void {
  const { body, model } = request;
  const { computers } = model;
  const names = body.tools.map((tool) => (tool.type === TOOLSET ? "computer" : tool.name));
  for (const [index, tool] of body.tools.entries()) {
    const path = `tools.${index}`;
    demand(names.indexOf(names[index] ?? "") === index, path, `the name ${names[index]} is declared twice`);
    if (tool.type?.startsWith("computer_")) {
      demand(computers.includes(tool.type), path, `${body.model} does not support tool type ${tool.type}`);
      demandBeta(request, path, tool.type);
    }
    if (tool.type === TOOLSET) {
      demand(enabledMembers(tool).length > 0, `${path}.configs`, "all members are disabled");
    }
    if ("input_schema" in tool && !model.takesAnyKeyword) {
      checkKeywords(tool.input_schema, `${path}.input_schema`);
    }
  }
}

function checkMessages(messages: Message[]): void {
  for (const [index, { content }] of messages.entries()) {
    demand(content.length > 0, `messages.${index}`, "all messages must have non-empty content");
  }
  demand(messages.at(-1)?.role === "user", "messages", "a prefill is not supported; end with a user message");
}

function checkPairing(messages: Message[]): void {
  const ids = new Set<string>();
  /** The toolset of each call that awaits its result. */
  const open = new Map<string, string | undefined>();
  const demandAnswered = (path: string) =>
    demand(
      open.size === 0,
      path,
      `tool_use ids were found without tool_result blocks immediately after: ${[...open.keys()].join(", ")}`,
    );

  for (const [index, { role, content }] of messages.entries()) {
    if (role !== "user") demandAnswered(`messages.${index}`);
    for (const [at, block] of content.entries() satisfies Iterable<[number, Block]>) {
      const path = `messages.${index}.content.${at}`;
      if (block.type === "tool_use") {
        demand(!ids.has(block.id), path, "tool_use ids must be unique");
        ids.add(block.id);
        open.set(block.id, block.toolset_name ?? undefined);
      } else if (block.type === "tool_result") {
        demand(open.has(block.tool_use_id), path, `unexpected tool_use_id ${block.tool_use_id}`);
        checkResult(block, open.get(block.tool_use_id), path);
        open.delete(block.tool_use_id);
      } else if (role === "user") demandAnswered(path);
    }
    if (role === "user") demandAnswered(`messages.${index}`);
  }
}

function checkResult(result: ToolResult, toolset: string | undefined, path: string): void {
  demand(
    (result.toolset_name ?? undefined) === toolset,
    `${path}.toolset_name`,
    toolset ? `must be ${toolset}, as on its tool_use` : "must be absent, as on its tool_use",
  );
  // The API takes more, but a recording shows that it bills nothing for it, so the model cannot have seen it.
  const halted = result.content.some((block) => block.type === "text" && block.text === HALT);
  demand(!halted || result.content.length === 1, path, "a skipped call's result must be the halt text alone");
  if (!result.is_error) return;
  demand(result.content.length > 0, path, "content cannot be empty if is_error is true");
  demand(
    result.content.every((block) => block.type === "text"),
    path,
    "all content must be of type text if is_error is true",
  );
}
