import { resolve } from "node:path";
import { z } from "zod";
import { PROVIDERS } from "../conversation/catalog.js";
import { InputError } from "../task/errors.js";
import { Duration, milliseconds } from "../task/spec.js";
import { Listen } from "./listen.js";
import type { Environment } from "./settings.js";

const COUNT = "must be a whole number from 1 to 1000";

const text = z.string().optional();
const path = z
  .string()
  .transform((given) => resolve(given))
  .optional();
const url = z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional();
const key = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "holds a space or a character that no key has; copy it again")
  .optional();

function oneOf<const Values extends readonly string[]>(values: Values) {
  return z.enum(values, `must be one of ${values.join(", ")}`);
}

const Variables = z.object({
  DESKHAND_HOME: path,
  DESKHAND_MODELS: path,
  DESKHAND_APPS: path,
  DESKHAND_PROVIDER: oneOf(PROVIDERS).default("anthropic"),
  DESKHAND_SANDBOX: oneOf(["bubblewrap", "docker", "podman"]).optional(),
  DESKHAND_CAPACITY: z.coerce.number(COUNT).int(COUNT).min(1, COUNT).max(1000, COUNT).optional(),
  DESKHAND_HOST_LOST: Duration.default("2m"),
  DESKHAND_QUEUE: text,
  DESKHAND_LIVE_LISTEN: Listen.prefault("127.0.0.1:0"),
  DESKHAND_LIVE_URL: url,
  DESKHAND_CONSOLE_LISTEN: Listen.optional(),
  DESKHAND_CONSOLE_URL: url.refine((given) => !given || !/[^/]\/[^/]/.test(given), "must have no path"),
  DESKHAND_CONSOLE_TOKEN: z
    .string()
    .regex(/^[\w+/=.~-]{16,200}$/, "must be 16 to 200 letters and digits, such as from: openssl rand -hex 16")
    .optional(),
  DESKHAND_TEMPORAL_UI: url,
  DESKHAND_RETENTION: z
    .string()
    .transform(milliseconds)
    .refine((ms) => ms > 0 && ms <= milliseconds("36500d"), "must be a time such as 12h, 90d or 3650d")
    .optional(),
  DESKHAND_METRICS_LISTEN: Listen.optional(),
  DESKHAND_LOG: oneOf(["error", "warn", "info"]).default("info"),
  DESKHAND_ENCRYPTION_KEY: z
    .string()
    .trim()
    .min(16, "must have at least 16 characters; make one with: openssl rand -hex 32")
    .optional(),
  DESKHAND_STORE: z
    .string()
    .regex(/^s3:\/\/[\w.-]+(\/.*)?$/, "must look like s3://bucket or s3://bucket/prefix")
    .optional(),
  ANTHROPIC_API_KEY: key,
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_WORKSPACE_ID: z
    .string()
    .trim()
    .regex(/^[\w-]+$/, "must be a workspace's id, such as wrkspc_01AbC, and not its name")
    .optional(),
  ANTHROPIC_BEDROCK_BASE_URL: url,
  ANTHROPIC_VERTEX_BASE_URL: url,
  ANTHROPIC_VERTEX_PROJECT_ID: text,
  ANTHROPIC_FOUNDRY_API_KEY: key,
  ANTHROPIC_FOUNDRY_BASE_URL: url,
  ANTHROPIC_FOUNDRY_RESOURCE: z
    .string()
    .regex(/^[\w-]+$/, "must be a resource's name, not its URL")
    .optional(),
  CLOUD_ML_REGION: text,
  CLOUDSDK_AUTH_ACCESS_TOKEN: key,
  AWS_BEARER_TOKEN_BEDROCK: key,
  AWS_ACCESS_KEY_ID: text,
  AWS_SECRET_ACCESS_KEY: text,
  AWS_SESSION_TOKEN: text,
  AWS_REGION: text,
  AWS_DEFAULT_REGION: text,
  AWS_ENDPOINT_URL: url,
  AWS_ENDPOINT_URL_S3: url,
  TEMPORAL_ADDRESS: z
    .string()
    .regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i, "must be a host and port, such as temporal.example.com:7233")
    .optional(),
  TEMPORAL_NAMESPACE: z.string().default("default"),
  TEMPORAL_API_KEY: text,
  TEMPORAL_TLS: z.stringbool("must be true or false").optional(),
  TEMPORAL_TLS_SERVER_NAME: text,
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: text,
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: text,
  TEMPORAL_TLS_CLIENT_CERT_PATH: text,
  TEMPORAL_TLS_CLIENT_CERT_DATA: text,
  TEMPORAL_TLS_CLIENT_KEY_PATH: text,
  TEMPORAL_TLS_CLIENT_KEY_DATA: text,
});
export type Variables = z.infer<typeof Variables>;

/** Throws an `InputError` that names the variable at fault, and never its value. */
export function parseVariables(env: Environment): Variables {
  const parsed = Variables.safeParse(env);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`${issue?.path.join(".")} ${issue?.message}.`);
}
