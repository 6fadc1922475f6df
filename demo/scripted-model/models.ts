// Written apart from conversation/'s table on purpose: a mistake in one shows up against the other.

export const TOOLSET = "computer_toolset_20260801";

export interface Model {
  computers: string[];
  /** When it thinks adaptively. */
  thinks: "always" | "when asked" | "never";
  efforts: string[];
  /** Whether thinking is bound to its prefix. Where that depends on the account, we take the strict case. */
  bindsThinking: boolean;
  takesAnyKeyword: boolean;
  /** 4.7 and later, which take larger images. */
  modern: boolean;
  minCachedTokens: number;
  contextTokens: number;
  maxOutputTokens: number;
}

const v5: Model = {
  computers: [TOOLSET, "computer_20251124"],
  thinks: "always",
  efforts: ["low", "medium", "high", "xhigh", "max"],
  bindsThinking: false,
  takesAnyKeyword: true,
  modern: true,
  minCachedTokens: 512,
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
};
const v51: Model = { ...v5, bindsThinking: true };
const v55: Model = { ...v51, computers: [TOOLSET] };
const v56: Model = { ...v55, takesAnyKeyword: false };
const v48: Model = { ...v5, thinks: "when asked", minCachedTokens: 1024 };
const v47: Model = { ...v48, computers: ["computer_20251124"], minCachedTokens: 2048 };
const v46: Model = {
  ...v47,
  efforts: ["low", "medium", "high", "max"],
  modern: false,
  minCachedTokens: 4096,
};
const v45: Model = {
  ...v46,
  thinks: "never",
  efforts: ["low", "medium", "high"],
  contextTokens: 200_000,
  maxOutputTokens: 64_000,
};

export const MODELS = new Map<string, Model>(
  Object.entries({
    "claude-opus-5-6": v56,
    "claude-sonnet-5-6": v56,
    "claude-fable-5-2": v55,
    "claude-mythos-5-2": v55,
    "claude-opus-5-5": v55,
    "claude-sonnet-5-5": v55,
    "claude-haiku-5-5": v55,
    "claude-fable-5-1": v51,
    "claude-mythos-5-1": v51,
    "claude-fable-5": v5,
    "claude-mythos-5": v5,
    "claude-opus-5": v5,
    "claude-sonnet-5": { ...v5, minCachedTokens: 1024 },
    "claude-opus-4-8": v48,
    "claude-opus-4-7": v47,
    "claude-opus-4-6": v46,
    "claude-sonnet-4-6": { ...v46, minCachedTokens: 1024 },
    "claude-opus-4-5": v45,
    "claude-haiku-4-5": { ...v45, computers: ["computer_20250124"], efforts: [] },
  }),
);
