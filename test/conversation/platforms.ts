// Each has a key and a loopback address of its own, so that no SDK goes looking for either.
export const ENVIRONMENTS = {
  "bedrock with signatures": (url, key) => ({
    DESKHAND_PROVIDER: "bedrock",
    ANTHROPIC_BEDROCK_BASE_URL: url,
    AWS_REGION: "eu-west-1",
    AWS_ACCESS_KEY_ID: key,
    AWS_SECRET_ACCESS_KEY: "secret",
    AWS_SESSION_TOKEN: "token",
  }),
  "bedrock with a key": (url, key) => ({
    DESKHAND_PROVIDER: "bedrock",
    ANTHROPIC_BEDROCK_BASE_URL: url,
    AWS_BEARER_TOKEN_BEDROCK: key,
  }),
  vertex: (url, key) => ({
    DESKHAND_PROVIDER: "vertex",
    ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    ANTHROPIC_VERTEX_PROJECT_ID: "ledger",
    CLOUDSDK_AUTH_ACCESS_TOKEN: key,
  }),
  foundry: (url, key) => ({
    DESKHAND_PROVIDER: "foundry",
    ANTHROPIC_FOUNDRY_BASE_URL: `${url}/anthropic/`,
    ANTHROPIC_FOUNDRY_API_KEY: key,
  }),
};
