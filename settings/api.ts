import type { ApiSettings } from "./settings.js";
import type { Variables } from "./variables.js";

/** Each provider has its own variables, so that one's key is never sent to another. */
export function apiOf(given: Variables): ApiSettings {
  switch (given.DESKHAND_PROVIDER) {
    case "anthropic":
      return {
        apiKey: given.ANTHROPIC_API_KEY,
        baseUrl: given.ANTHROPIC_BASE_URL,
        workspace: given.ANTHROPIC_WORKSPACE_ID,
      };
    case "bedrock": {
      const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = given;
      const sessionToken = given.AWS_SESSION_TOKEN;
      return {
        apiKey: given.AWS_BEARER_TOKEN_BEDROCK,
        baseUrl: given.ANTHROPIC_BEDROCK_BASE_URL,
        region: given.AWS_REGION ?? given.AWS_DEFAULT_REGION,
        credentials:
          accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
      };
    }
    case "vertex":
      return {
        apiKey: given.CLOUDSDK_AUTH_ACCESS_TOKEN,
        baseUrl: given.ANTHROPIC_VERTEX_BASE_URL,
        region: given.CLOUD_ML_REGION,
        project: given.ANTHROPIC_VERTEX_PROJECT_ID,
      };
    case "foundry": {
      const resource = given.ANTHROPIC_FOUNDRY_RESOURCE;
      return {
        apiKey: given.ANTHROPIC_FOUNDRY_API_KEY,
        baseUrl:
          given.ANTHROPIC_FOUNDRY_BASE_URL ??
          (resource && `https://${resource}.services.ai.azure.com/anthropic/`),
      };
    }
  }
}
