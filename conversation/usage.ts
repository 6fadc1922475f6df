import type { BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Prices } from "../task/session-config.js";
import type { Usage } from "../task/status.js";

type Reported = Pick<
  BetaUsage,
  | "input_tokens"
  | "output_tokens"
  | "cache_read_input_tokens"
  | "cache_creation_input_tokens"
  | "inference_geo"
>;

/** A workspace can restrict inference to the US, which costs a tenth more. Only the response shows that. */
const US_ONLY = 1.1;

export function priceUsage(reported: Reported, prices: Prices): Usage {
  const tokens = {
    input: reported.input_tokens,
    output: reported.output_tokens,
    cacheRead: reported.cache_read_input_tokens ?? 0,
    cacheWrite: reported.cache_creation_input_tokens ?? 0,
  };
  const rates = prices.long && promptTokens(tokens) > prices.long.above ? prices.long : prices;
  const millionths =
    tokens.input * rates.input +
    tokens.output * rates.output +
    tokens.cacheRead * rates.cacheRead +
    tokens.cacheWrite * rates.cacheWrite;
  const factor = reported.inference_geo === "us" ? US_ONLY : 1;
  return { ...tokens, usd: Math.round(millionths * factor * 1e3) / 1e9 };
}

export function promptTokens({ input, cacheRead, cacheWrite }: Omit<Usage, "usd">): number {
  return input + cacheRead + cacheWrite;
}
