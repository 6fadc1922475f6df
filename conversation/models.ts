import { z } from "zod";
import { Prices, type Rates } from "../task/session-config.js";
import { COMPUTERS, EFFORTS } from "../task/spec.js";

const count = z.int().positive();

/** What a request to a model must respect, and what it costs. */
export const Model = z.strictObject({
  /** The versions of the computer tool that the model accepts, the default first. */
  computers: z.array(z.enum(COMPUTERS)).min(1),
  /** Whether the model rejects a conversation in which anything before a thinking block has changed. */
  bindsThinking: z.boolean(),
  /** Whether the model has adaptive thinking. The others run without thinking. */
  thinks: z.boolean(),
  /** Empty if the model has no effort parameter. */
  efforts: z.array(z.enum(EFFORTS)),
  /** The effort of a task that names none. */
  effort: z.enum(EFFORTS),
  contextTokens: count,
  outputTokens: count,
  /** The most images in a request. */
  images: count,
  /** The longest side of an image, in pixels. */
  imageEdge: z.int().min(640),
  /** The most tokens in one image. */
  imageTokens: z.int().min(400),
  prices: Prices,
});
export type Model = z.infer<typeof Model>;

/** A row of the table. `bedrock` holds what differs on that platform. */
export type Listed = Model & { bedrock?: Partial<Model> & { id?: string; version?: string } };

/** Writing to the five-minute cache costs a quarter more than plain input on every model. */
function usd(input: number, output: number, cacheRead: number): Rates {
  return { input, output, cacheWrite: input * 1.25, cacheRead };
}

const BOTH: Model["computers"] = ["computer_toolset_20260801", "computer_20251124"];

// The newest generation. Each older one below is defined by how it differs from its successor.
const V5_6: Omit<Listed, "prices"> = {
  computers: ["computer_toolset_20260801"],
  bindsThinking: true,
  thinks: true,
  efforts: [...EFFORTS],
  effort: "medium",
  contextTokens: 1_000_000,
  outputTokens: 128_000,
  images: 600,
  imageEdge: 2576,
  imageTokens: 4784,
};
type Generation = typeof V5_6;
const V5_5: Generation = { ...V5_6, bedrock: { computers: BOTH } };
const V5_1: Generation = { ...V5_6, computers: BOTH, effort: "high" };
const V5: Generation = { ...V5_1, bindsThinking: false };
const V4_7: Generation = { ...V5, computers: ["computer_20251124"] };
/** Bedrock accepts the SDK's default API version only for models from 4.7 on. */
const OLD_BEDROCK = { version: "bedrock-2023-05-31" };
const V4_6: Generation = {
  ...V4_7,
  bedrock: OLD_BEDROCK,
  efforts: ["low", "medium", "high", "max"],
  effort: "medium",
  imageEdge: 1568,
  imageTokens: 1568,
};
const V4_5: Generation = {
  ...V4_6,
  thinks: false,
  efforts: [],
  contextTokens: 200_000,
  outputTokens: 64_000,
  images: 100,
};

/** The known models, by their ids in the Claude API. A new model is one row. */
export const MODELS: ReadonlyMap<string, Listed> = new Map(
  Object.entries<Listed>({
    "claude-opus-5-6": { ...V5_6, prices: usd(4, 20, 0.2) },
    "claude-sonnet-5-6": { ...V5_6, prices: usd(2, 10, 0.1) },
    "claude-fable-5-2": { ...V5_5, effort: "high", prices: usd(8, 40, 0.2) },
    "claude-mythos-5-2": { ...V5_5, effort: "high", prices: usd(8, 40, 0.2) },
    "claude-opus-5-5": { ...V5_5, prices: usd(4, 20, 0.2) },
    "claude-sonnet-5-5": { ...V5_5, effort: "high", prices: usd(2, 10, 0.1) },
    "claude-haiku-5-5": {
      ...V5_5,
      prices: { ...usd(0.1, 0.5, 0.01), long: { above: 100_000, ...usd(0.5, 2.5, 0.05) } },
    },
    "claude-fable-5-1": { ...V5_1, prices: usd(10, 50, 0.25) },
    "claude-mythos-5-1": { ...V5_1, prices: usd(10, 50, 0.25) },
    "claude-fable-5": { ...V5, prices: usd(10, 50, 1) },
    "claude-mythos-5": { ...V5, prices: usd(10, 50, 1) },
    "claude-opus-5": { ...V5, prices: usd(5, 25, 0.5) },
    "claude-sonnet-5": { ...V5, prices: usd(2, 10, 0.2) },
    "claude-opus-4-8": { ...V5, prices: usd(5, 25, 0.5) },
    "claude-opus-4-7": { ...V4_7, prices: usd(5, 25, 0.5) },
    "claude-opus-4-6": {
      ...V4_6,
      prices: usd(5, 25, 0.5),
      bedrock: { ...OLD_BEDROCK, id: "global.anthropic.claude-opus-4-6-v1" },
    },
    "claude-sonnet-4-6": { ...V4_6, prices: usd(3, 15, 0.3) },
    "claude-opus-4-5": { ...V4_5, efforts: ["low", "medium", "high"], prices: usd(5, 25, 0.5) },
    "claude-haiku-4-5": { ...V4_5, computers: ["computer_20250124"], prices: usd(1, 5, 0.1) },
  }),
);

/** The date in the full id of the models that still have one. */
export const SNAPSHOTS: ReadonlyMap<string, string> = new Map([
  ["claude-opus-4-5", "20251101"],
  ["claude-haiku-4-5", "20251001"],
]);
