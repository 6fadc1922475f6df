import { homedir, totalmem } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { z } from "zod";
import { CustomModels } from "../conversation/catalog.js";
import { InputError } from "../task/errors.js";
import { milliseconds } from "../task/spec.js";
import { apiOf } from "./api.js";
import { readApps } from "./apps.js";
import { defaultSandbox } from "./isolation.js";
import { type Proxies, proxyVariables, readProxies } from "./proxies.js";
import type { Environment, Settings, StoreSettings } from "./settings.js";
import { temporalOf } from "./temporal.js";
import { parseVariables, type Variables } from "./variables.js";
import { readYaml } from "./yaml.js";

const GIB = 2 ** 30;

/** Variables that name files. They are made absolute, since a background worker runs in another working folder. */
const PATHS = [
  "DESKHAND_SECRETS",
  "DESKHAND_MODELS",
  "DESKHAND_APPS",
  "NODE_EXTRA_CA_CERTS",
  "GOOGLE_APPLICATION_CREDENTIALS",
];

/** Throws an `InputError` for the first mistake. An empty variable is unset. */
export function readSettings(environment: Environment = process.env): Settings {
  const env = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  const given = parseVariables(env);
  if (given.TEMPORAL_ADDRESS && !given.DESKHAND_STORE) {
    throw new InputError(
      "TEMPORAL_ADDRESS is set, so also set DESKHAND_STORE to the bucket that your workers use, or unset it for the local stack.",
    );
  }
  const home = given.DESKHAND_HOME ?? xdg(env, "XDG_STATE_HOME", ".local/state");
  const { DESKHAND_MODELS } = given;
  const proxies = readProxies(env);
  const paths = PATHS.flatMap((name) => (env[name] ? [[name, resolve(env[name])]] : []));
  return {
    home,
    cache: xdg(env, "XDG_CACHE_HOME", ".cache"),
    temporal: temporalOf(given, proxies),
    store: storeOf(given, proxies),
    queue: given.DESKHAND_QUEUE,
    api: { ...apiOf(given), proxies },
    proxies,
    catalog: {
      provider: given.DESKHAND_PROVIDER,
      custom: DESKHAND_MODELS ? readModels(DESKHAND_MODELS) : {},
    },
    sandbox: given.DESKHAND_SANDBOX ?? defaultSandbox(env),
    capacity:
      given.DESKHAND_CAPACITY ?? capacityFor(Math.min(totalmem(), process.constrainedMemory() || Infinity)),
    secretsFile: secretsFileOf(env),
    apps: given.DESKHAND_APPS ? readApps(given.DESKHAND_APPS) : [],
    hostLostMs: milliseconds(given.DESKHAND_HOST_LOST),
    liveView: { listen: given.DESKHAND_LIVE_LISTEN, url: given.DESKHAND_LIVE_URL },
    console: {
      listen: given.DESKHAND_CONSOLE_LISTEN,
      url: given.DESKHAND_CONSOLE_URL,
      token: given.DESKHAND_CONSOLE_TOKEN,
      temporalUi: given.DESKHAND_TEMPORAL_UI,
    },
    retentionMs: given.DESKHAND_RETENTION,
    encryptionKey: given.DESKHAND_ENCRYPTION_KEY,
    metrics: given.DESKHAND_METRICS_LISTEN,
    logLevel: given.DESKHAND_LOG,
    env: { ...env, ...proxyVariables(env), ...Object.fromEntries(paths), DESKHAND_HOME: home },
  };
}

/** Whether a worker in this environment can sign a request to the model. The clouds' SDKs find their own keys. */
export function hasModelKey(env: Environment): boolean {
  return (env.DESKHAND_PROVIDER ?? "anthropic") !== "anthropic" || env.ANTHROPIC_API_KEY !== undefined;
}

export function secretsFileOf(env: Environment): string {
  return resolve(env.DESKHAND_SECRETS ?? join(configFolderOf(env), "secrets.yaml"));
}

export function configFolderOf(env: Environment): string {
  return xdg(env, "XDG_CONFIG_HOME", ".config");
}

/** A desktop with a browser and a workbook open fits in 1 GiB; 2 GiB stay for the stack and the system. */
function capacityFor(memory: number): number {
  return Math.max(1, Math.floor(memory / GIB) - 2);
}

/** The XDG specification says to ignore a relative path. */
function xdg(env: Environment, variable: string, fallback: string): string {
  const base = env[variable];
  return join(base && isAbsolute(base) ? base : join(env.HOME ?? homedir(), fallback), "deskhand");
}

function readModels(file: string): z.infer<typeof CustomModels> {
  const parsed = CustomModels.safeParse(readYaml(file, "core") ?? {});
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`DESKHAND_MODELS: ${[file, ...(issue?.path ?? [])].join(", ")}: ${issue?.message}`);
}

function storeOf(given: Variables, proxies: Proxies | undefined): StoreSettings | undefined {
  if (!given.DESKHAND_STORE) return undefined;
  const [bucket = "", ...folders] = given.DESKHAND_STORE.slice("s3://".length).split("/").filter(Boolean);
  return {
    bucket,
    prefix: folders.map((folder) => `${folder}/`).join(""),
    region: given.AWS_REGION ?? given.AWS_DEFAULT_REGION,
    endpoint: given.AWS_ENDPOINT_URL_S3 ?? given.AWS_ENDPOINT_URL,
    proxies,
  };
}
