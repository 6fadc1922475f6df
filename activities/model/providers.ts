import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { Anthropic, type ClientOptions } from "@anthropic-ai/sdk";
import type { Provider } from "../../conversation/catalog.js";
import { ProxyingAgent } from "../../network/agent.js";
import type { Fetch } from "../../network/fetch.js";
import type { ApiSettings } from "../../settings/settings.js";
import { ApiFailure } from "./api-failure.js";
import type { Splice } from "./request-body.js";
import { type Outgoing, sendSpliced } from "./send.js";

/** Gives a client for one request, whose body goes out as `splice` makes it. */
export type Connection = (splice: Splice) => Pick<Anthropic["beta"]["messages"], "stream">;

interface Connector {
  /** What a user must look at when the platform turns the worker away. */
  credentials: string;
  /** Where its SDK sends requests without a `baseUrl`, for `doctor` to try. */
  origin?(region?: string): string;
  connect(api: ApiSettings, fetch: Fetch): Promise<Connection>;
}

/** Temporal does the retrying, where it shows and survives a crash. */
const OPTIONS = { maxRetries: 0 } satisfies ClientOptions;

/** A cloud's SDK is loaded only when it is chosen: each costs start-up time and memory. */
export const CONNECTORS: Record<Provider, Connector> = {
  anthropic: {
    credentials: "ANTHROPIC_API_KEY",
    origin: () => "https://api.anthropic.com",
    async connect({ apiKey, baseUrl, workspace }, fetch) {
      const client = new Anthropic({
        ...OPTIONS,
        apiKey: apiKey ?? lacks("ANTHROPIC_API_KEY"),
        baseURL: baseUrl ?? null,
        defaultHeaders: { "anthropic-workspace-id": workspace },
      });
      return (splice) => client.withOptions({ fetch: sendSpliced(fetch, splice) }).beta.messages;
    },
  },

  bedrock: {
    credentials: "the AWS credentials",
    origin: (region = "us-east-1") => `https://bedrock-runtime.${region}.amazonaws.com`,
    async connect({ apiKey, baseUrl, region, credentials, proxies }, fetch) {
      const { AnthropicBedrock } = await import("@anthropic-ai/bedrock-sdk");
      const client = new AnthropicBedrock({
        ...OPTIONS,
        apiKey: apiKey ?? null,
        baseURL: baseUrl,
        awsRegion: region,
        // The client would sign the body before its images are in.
        skipAuth: !apiKey,
      });
      const sign = apiKey ? undefined : await awsSigner(client.awsRegion, { credentials, proxies });
      return (splice) => client.withOptions({ fetch: sendSpliced(fetch, splice, sign) }).beta.messages;
    },
  },

  vertex: {
    credentials: "the Google credentials",
    origin(region = "global") {
      if (region === "global") return "https://aiplatform.googleapis.com";
      const isWide = ["us", "eu"].includes(region);
      return `https://${isWide ? `aiplatform.${region}.rep` : `${region}-aiplatform`}.googleapis.com`;
    },
    async connect({ apiKey, baseUrl, region, project, proxies }, fetch) {
      const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk");
      const { GoogleAuth, OAuth2Client } = await import("google-auth-library");
      const clientOptions = { transporterOptions: { agent: proxies && new ProxyingAgent(proxies) } };
      const client = new AnthropicVertex({
        ...OPTIONS,
        baseURL: baseUrl ?? null,
        region: region ?? "global",
        projectId: project ?? lacks("ANTHROPIC_VERTEX_PROJECT_ID"),
        // Made here so that every request shares its token.
        ...(apiKey
          ? { authClient: new OAuth2Client({ credentials: { access_token: apiKey } }) }
          : {
              googleAuth: new GoogleAuth({
                scopes: "https://www.googleapis.com/auth/cloud-platform",
                clientOptions,
              }),
            }),
      });
      return (splice) => client.withOptions({ fetch: sendSpliced(fetch, splice) }).beta.messages;
    },
  },

  foundry: {
    credentials: "ANTHROPIC_FOUNDRY_API_KEY",
    async connect({ apiKey, baseUrl }, fetch) {
      const { AnthropicFoundry } = await import("@anthropic-ai/foundry-sdk");
      const client = new AnthropicFoundry({
        ...OPTIONS,
        apiKey: apiKey ?? lacks("ANTHROPIC_FOUNDRY_API_KEY"),
        baseURL: baseUrl ?? lacks("ANTHROPIC_FOUNDRY_RESOURCE"),
        resource: null,
      });
      return (splice) => client.withOptions({ fetch: sendSpliced(fetch, splice) }).beta.messages;
    },
  },
};

/** The task waits: another worker may have the setting, and the local one is restarted once it is there. */
function lacks(setting: string): never {
  throw new ApiFailure(`The worker has no ${setting}. Set it to go on.`, "retry");
}

/** The SDK's signer hashes a body in JavaScript and in one go, unless it is handed the hash. */
async function awsSigner(regionName: string, { credentials, proxies }: ApiSettings) {
  const { getAuthHeaders } = await import("@anthropic-ai/bedrock-sdk/core/auth");
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  // Assuming a role and single sign-on both call Amazon.
  const agent = proxies && new ProxyingAgent(proxies);
  const findCredentials = defaultProvider(
    agent && { clientConfig: { requestHandler: { httpAgent: agent, httpsAgent: agent } } },
  );
  return async ({ url, headers, pieces }: Outgoing) => {
    const hash = createHash("sha256");
    for (const piece of pieces) {
      hash.update(piece);
      await setImmediate();
    }
    const { accessKeyId, secretAccessKey, sessionToken } = credentials ?? (await findCredentials());
    return getAuthHeaders(
      { method: "POST", headers: [...headers, ["x-amz-content-sha256", hash.digest("hex")]] },
      {
        url,
        regionName,
        awsAccessKey: accessKeyId,
        awsSecretKey: secretAccessKey,
        awsSessionToken: sessionToken,
      },
    );
  };
}
