import type {
  BetaContextManagementConfig,
  MessageCreateParamsBase,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { App } from "../task/apps.js";
import type { DelegatedTool } from "../task/call.js";
import { InputError } from "../task/errors.js";
import { SessionConfig } from "../task/session-config.js";
import { displaySize, type Spec } from "../task/spec.js";
import { type Catalog, findModel, type PlatformModel } from "./catalog.js";
import { fitView } from "./coordinates.js";
import { checkSchema } from "./output.js";
import { lookPrompt, taskPrompt } from "./prompt.js";
import { CACHE_BREAKPOINT } from "./request.js";
import { DIALECTS, lookTools, taskTools } from "./tools.js";

/**
 * Each clearing invalidates the cache, so it is rare and large. `keep` counts calls, not turns, and must cover a reply
 * with many calls. What people said is never cleared.
 */
const CLEARING: BetaContextManagementConfig = {
  edits: [
    {
      type: "clear_tool_uses_20250919",
      trigger: { type: "input_tokens", value: 50_000 },
      clear_at_least: { type: "input_tokens", value: 15_000 },
      keep: { type: "tool_uses", value: 15 },
      exclude_tools: ["ask_human", "request_approval"],
    },
  ],
};

/** What a conversation is for. */
interface Role {
  may(member: string): boolean;
  prompt(members: string[]): string;
  tools: ReturnType<typeof taskTools>;
}

/** The config of a task's session. Throws an `InputError` for whatever the model would reject. */
export function createSessionConfig(
  spec: Spec,
  catalog: Catalog,
  delegated: DelegatedTool[] = [],
  apps: App[] = [],
): SessionConfig {
  if (spec.output) checkSchema(spec.output);
  return buildConfig(spec, catalog, {
    may: (member) => !spec.disable.includes(member),
    prompt: (members) => taskPrompt(spec, members, delegated, apps),
    tools: taskTools(spec, delegated),
  });
}

/** The config of a `look` check: the task's model, able only to look and to give a verdict. */
export function createJudgeConfig(spec: Spec, catalog: Catalog): SessionConfig {
  return buildConfig({ ...spec, context: "append", output: undefined }, catalog, {
    may: (member) => member === "screenshot" || member === "zoom",
    prompt: lookPrompt,
    tools: lookTools(),
  });
}

function buildConfig(spec: Spec, catalog: Catalog, role: Role): SessionConfig {
  const model = findModel(spec.model, catalog);
  const computer = chooseComputer(spec, model, catalog);
  const context = chooseContext(spec, model);
  const effort = chooseEffort(spec, model);
  const dialect = DIALECTS[computer];
  const members = dialect.members.filter((member) => role.may(member));
  if (members.length === 0) {
    throw new InputError("disable switches off every member of the toolset; leave at least one on.");
  }
  const display = displaySize(spec.display);
  const view = fitView(display, model);
  const betas = [...dialect.betas, ...(context === "clear" ? ["context-management-2025-06-27"] : [])];
  const params: Omit<MessageCreateParamsBase, "messages" | "max_tokens"> = {
    model: model.id,
    ...(model.version && { anthropic_version: model.version }),
    ...(betas.length > 0 && { betas }),
    tools: [dialect.entry(members, view), ...role.tools],
    system: [{ type: "text", text: role.prompt(members), cache_control: CACHE_BREAKPOINT }],
    // Newer models narrate inside their thinking, which is blank unless a summary is asked for.
    ...(model.thinks && { thinking: { type: "adaptive", display: "summarized" } }),
    ...(effort && { output_config: { effort } }),
    ...(!spec.batching && { tool_choice: { type: "auto", disable_parallel_tool_use: true } }),
    ...(context === "clear" && { context_management: CLEARING }),
  };
  return SessionConfig.parse({
    model: spec.model,
    provider: catalog.provider,
    computer,
    context,
    display,
    view,
    params,
    members,
    tools: role.tools.map((tool) => tool.name),
    ...(spec.output && { output: spec.output }),
    limits: {
      tokens: model.contextTokens,
      outputTokens: model.outputTokens,
      images: model.images,
      imageBytes: (model.encodedImageBytes / 4) * 3,
      requestBytes: model.requestBytes,
    },
    prices: model.prices,
  });
}

function chooseComputer(
  spec: Spec,
  { computers }: PlatformModel,
  { provider }: Catalog,
): SessionConfig["computer"] {
  const computer = computers.find((version) => version === (spec.computer ?? version));
  if (computer) return computer;
  throw new InputError(
    `${spec.model} does not take ${spec.computer} on ${provider}; leave computer out, or use ${computers.join(" or ")}.`,
  );
}

function chooseContext(spec: Spec, { bindsThinking }: PlatformModel): SessionConfig["context"] {
  if (spec.context === "prune" && bindsThinking) {
    throw new InputError(
      `${spec.model} rejects a conversation whose screenshots were pruned; use context append or clear.`,
    );
  }
  return spec.context ?? (bindsThinking ? "append" : "prune");
}

function chooseEffort(spec: Spec, { efforts, effort }: PlatformModel): Spec["effort"] {
  if (spec.effort && !efforts.includes(spec.effort)) {
    const advice = efforts.length > 0 ? `use one of ${efforts.join(", ")}` : "leave effort out";
    throw new InputError(`${spec.model} does not take effort ${spec.effort}; ${advice}.`);
  }
  return spec.effort ?? efforts.find((level) => level === effort);
}
