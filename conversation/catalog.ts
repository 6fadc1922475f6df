import { z } from "zod";
import { didYouMean, InputError } from "../task/errors.js";
import { brief } from "../task/text.js";
import { MODELS, Model, SNAPSHOTS } from "./models.js";

export const PROVIDERS = ["anthropic", "bedrock", "vertex", "foundry"] as const;
export type Provider = (typeof PROVIDERS)[number];

/** Models that the table does not list, by the name that tasks use: each is `like` a listed one, with overrides. */
export const CustomModels = z.record(
  z.string().min(1),
  Model.partial().extend({
    like: z.string().refine((name) => MODELS.has(name), {
      error: ({ input }) => `must be a listed model.${didYouMean(String(input), [...MODELS.keys()])}`,
    }),
    /** The platform's id for the model, if that is not its name, such as an inference profile or a deployment. */
    id: z.string().min(1).optional(),
    requestBytes: z.int().min(1_000_000).optional(),
  }),
);

/** Which models there are, and on which platform. */
export interface Catalog {
  provider: Provider;
  custom: z.infer<typeof CustomModels>;
}

interface Platform {
  requestBytes: number;
  /** The largest size of one image, in base64. */
  encodedImageBytes: number;
  id(name: string, snapshot?: string): string;
}

const MB = 1_000_000;

const PLATFORMS: Record<Provider, Platform> = {
  anthropic: { requestBytes: 128 * MB, encodedImageBytes: 10 * MB, id: (name) => name },
  bedrock: {
    requestBytes: 20 * MB,
    encodedImageBytes: 5 * MB,
    id: (name, snapshot) => `global.anthropic.${name}${snapshot ? `-${snapshot}-v1:0` : ""}`,
  },
  vertex: {
    requestBytes: 30 * MB,
    encodedImageBytes: 10 * MB,
    id: (name, snapshot) => (snapshot ? `${name}@${snapshot}` : name),
  },
  // Foundry publishes no limit for one image, so it gets the lowest of the others.
  foundry: { requestBytes: 32 * MB, encodedImageBytes: 5 * MB, id: (name) => name },
};

/** A model as one platform offers it. */
export type PlatformModel = Model & Omit<Platform, "id"> & { id: string; version?: string };

export function findModel(name: string, { provider, custom }: Catalog): PlatformModel {
  const own = Object.hasOwn(custom, name) ? custom[name] : undefined;
  const listedName = own?.like ?? withoutSnapshot(name);
  const listed = MODELS.get(listedName);
  if (!listed) {
    const hint = didYouMean(brief(name), [...Object.keys(custom), ...MODELS.keys()]);
    throw new InputError(`Unknown model "${brief(name)}".${hint} For an unlisted model, see docs/models.md.`);
  }
  const platform = PLATFORMS[provider];
  return {
    ...platform,
    id: platform.id(listedName, SNAPSHOTS.get(listedName)),
    ...listed,
    ...(provider === "bedrock" && listed.bedrock),
    ...own,
    ...(own && { id: own.id ?? name }),
  };
}

function withoutSnapshot(name: string): string {
  return [...SNAPSHOTS].find((dated) => dated.join("-") === name)?.[0] ?? name;
}
