import { z } from "zod";
import { Size } from "./action.js";
import { COMPUTERS, CONTEXTS } from "./spec.js";

const price = z.number().min(0);

/** US dollars for a million tokens. */
export const Rates = z.strictObject({ input: price, output: price, cacheWrite: price, cacheRead: price });
export type Rates = z.infer<typeof Rates>;

/** If a prompt has more tokens than `long.above`, the `long` rates apply to the whole request. */
export const Prices = Rates.extend({ long: Rates.extend({ above: z.int().positive() }).optional() });
export type Prices = z.infer<typeof Prices>;

const JsonObject = z.record(z.string(), z.json());
export type JsonObject = z.infer<typeof JsonObject>;

/**
 * All of a request except its messages, and all that is needed to read a reply. It is frozen in a session's
 * first entry, because current models reject a conversation whose prompt or tools changed, as they would
 * with a deploy.
 */
export const SessionConfig = z.object({
  model: z.string(),
  provider: z.string(),
  computer: z.enum(COMPUTERS),
  context: z.enum(CONTEXTS),
  /** The desktop's own size. */
  display: Size,
  /** The size of the model's screenshots, which is also the space of its coordinates. */
  view: Size,
  /** Request parameters that are sent unchanged: the platform's model id, system, tools, betas, thinking and so on. */
  params: JsonObject,
  /** The members of the toolset that the model may call. */
  members: z.array(z.string()),
  /** The names of the other tools that it may call. */
  tools: z.array(z.string()),
  /** The JSON Schema that `finish` must meet. */
  output: JsonObject.optional(),
  limits: z.object({
    /** The most tokens in a prompt. */
    tokens: z.int(),
    /** The most tokens in a reply, thinking included. */
    outputTokens: z.int(),
    /** The most images in a request. */
    images: z.int(),
    /** The largest size of one image file, before base64. */
    imageBytes: z.int(),
    requestBytes: z.int(),
  }),
  prices: Prices,
});
export type SessionConfig = z.infer<typeof SessionConfig>;
