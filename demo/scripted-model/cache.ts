import { LRUCache } from "lru-cache";
import type { Request } from "./body.js";
import { hash, marksOf, type Part, tokensOf } from "./prompt.js";
import { demand } from "./refusal.js";

const LIFETIME_MS = 300_000;
const LOOK_BACK = 20;

export interface InputUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

export function checkMarks(parts: Part[]): void {
  demand(marksOf(parts) <= 4, "cache_control", `at most 4 blocks may have it; found ${marksOf(parts)}`);
}

/** The prompt cache. It holds only the hashes of prefixes that ended at a mark. */
export class PromptCache {
  /** When each was last written or read. */
  readonly #usedAt = new LRUCache<string, number>({ max: 10_000 });

  /** Reads the longest prefix that a mark can reach, writes at each mark, and says what that cost. */
  charge(parts: Part[], request: Request, now: number): InputUsage {
    const all = prefixes(parts, request);
    const marked = all.filter(({ marks, tokens }) => marks > 0 && tokens >= request.model.minCachedTokens);
    const hit = all.findLast(
      ({ key, index, position }) =>
        now < (this.#usedAt.peek(key) ?? -Infinity) + LIFETIME_MS &&
        marked.some((mark) => mark.index >= index && mark.position - position < LOOK_BACK),
    );
    for (const { key } of hit ? [hit, ...marked] : marked) this.#usedAt.set(key, now);

    const read = hit?.tokens ?? 0;
    const cached = marked.at(-1)?.tokens ?? 0;
    return {
      input_tokens: tokensOf(parts) - cached,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
    };
  }
}

/** The prefix that ends with each part. */
function prefixes(parts: Part[], { body, platform }: Request) {
  const options = JSON.stringify([body.output_config?.effort, body.thinking, body.tool_choice]);
  let key = hash(platform.name, body.model);
  let tokens = 0;
  let position = 0;
  return parts.map((part, index) => {
    const type = part.block?.type;
    const inRun = (type === "tool_use" || type === "tool_result") && type === parts[index - 1]?.block?.type;
    if (!(inRun && platform.name === "anthropic")) position += 1;
    key = hash(key, part.digest, part.message === undefined ? "" : options);
    tokens += part.tokens;
    return { index, position, key, tokens, marks: part.marks };
  });
}
