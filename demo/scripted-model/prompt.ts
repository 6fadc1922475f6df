import { createHash } from "node:crypto";
import type { Block, Body, Tool } from "./body.js";
import type { Measured } from "./images.js";
import { demand } from "./refusal.js";

/** One tool or block of a request. In order, they are the prompt that the model reads. */
export interface Part {
  path: string;
  /** Its message's index; absent for tools and system. */
  message?: number;
  block?: Block;
  /** The same whatever its cache marks and the order of its keys. */
  digest: string;
  tokens: number;
  /** How many cache marks it carries. */
  marks: number;
}

/** Roughly what the API adds to the prompt for a tool of its own. */
const TOOL_TOKENS: Record<string, number> = {
  computer_toolset_20260801: 4500,
  computer_20251124: 2000,
  computer_20250124: 2000,
  bash_20250124: 250,
  text_editor_20250728: 700,
};

export function hash(...texts: string[]): string {
  return createHash("sha256").update(texts.join("\0")).digest("base64url");
}

/** Claude's tokenizer is not public. In recorded traffic, 1,141 characters of prompt cost 383 tokens. */
function textTokens(text: string): number {
  return Math.ceil(text.length / 3);
}

export function tokensOf(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + part.tokens, 0);
}

export function marksOf(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + part.marks, 0);
}

export function readPrompt(body: Body, images: Measured): Part[] {
  return [
    ...body.tools.map((tool, index) => toolPart(tool, `tools.${index}`)),
    ...body.system.map((block, index) => blockPart(block, `system.${index}`, images)),
    ...body.messages.flatMap(({ role, content }, message) =>
      content.map((block, index) => {
        const part = blockPart(block, `messages.${message}.content.${index}`, images);
        return { ...part, message, digest: role + part.digest };
      }),
    ),
  ];
}

function toolPart(tool: Tool, path: string): Part {
  const json = canonical(tool, path);
  const tokens = TOOL_TOKENS[tool.type ?? ""] ?? textTokens(json);
  return { path, digest: hash(json), tokens, marks: 0 };
}

export function blockPart(block: Block, path: string, images: Measured = new Map()): Part {
  let marks = "cache_control" in block && block.cache_control ? 1 : 0;
  const part = (tokens: number, ...content: unknown[]): Part => ({
    path,
    block,
    marks,
    tokens,
    digest: hash(block.type, canonical(content, path)),
  });
  // A call costs about this much beyond its input, going by recorded traffic.
  const framing = 25;
  switch (block.type) {
    case "text":
      return part(textTokens(block.text), block.text);
    case "thinking":
      return part(textTokens(block.thinking), block.thinking, block.signature);
    case "image":
      return part(images.get(block)?.tokens ?? 0, images.get(block)?.hash);
    case "tool_use": {
      const { id, name, toolset_name, input } = block;
      return part(framing + textTokens(JSON.stringify(input)), id, name, toolset_name, input);
    }
    case "tool_result": {
      const inner = block.content.map((one, index) => blockPart(one, `${path}.content.${index}`, images));
      marks += marksOf(inner);
      const digests = inner.map((one) => one.digest);
      return part(framing + tokensOf(inner), block.tool_use_id, block.is_error ?? false, digests);
    }
  }
}

function canonical(value: unknown, path: string): string {
  return JSON.stringify(value, (_, inner: unknown) => {
    if (typeof inner === "string") demand(!/\p{Surrogate}/u.test(inner), path, "unpaired UTF-16 surrogate");
    if (typeof inner !== "object" || inner === null || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
