import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../task/errors.js";
import { splitPort } from "../task/hosts.js";
import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "./proxies.js";
import type { TemporalSettings } from "./settings.js";
import type { Variables } from "./variables.js";

const TEMPORAL_PORT = 7233;

/** The variables are those of Temporal's own CLI, in which an API key or any TLS setting turns TLS on. */
export function temporalOf(given: Variables, proxies: Proxies | undefined): TemporalSettings | undefined {
  if (!given.TEMPORAL_ADDRESS) return undefined;
  const details = {
    ca: pem(given, "SERVER_CA_CERT"),
    cert: pem(given, "CLIENT_CERT"),
    key: pem(given, "CLIENT_KEY"),
    serverName: given.TEMPORAL_TLS_SERVER_NAME,
  };
  if (!details.cert !== !details.key) {
    throw new InputError("Set TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH together.");
  }
  const detailed = Object.values(details).some(Boolean);
  const secure = given.TEMPORAL_TLS ?? (detailed || given.TEMPORAL_API_KEY !== undefined);
  return {
    address: given.TEMPORAL_ADDRESS,
    namespace: given.TEMPORAL_NAMESPACE,
    apiKey: given.TEMPORAL_API_KEY,
    // This is always set, since the SDK would otherwise turn TLS on for an API key even with TEMPORAL_TLS=false.
    tls: secure && (detailed ? details : true),
    proxy: proxyTo(given.TEMPORAL_ADDRESS, proxies),
  };
}

function proxyTo(address: string, proxies: Proxies | undefined): CompanyProxy | undefined {
  const proxy = proxyFor(proxies, { ...endpointOf(address), secure: true });
  if (!proxy || !targetOf(proxy.origin).secure) return proxy;
  throw new InputError(
    "Temporal's SDK cannot use a proxy that speaks https. Give HTTPS_PROXY as http://, or add the host of TEMPORAL_ADDRESS to NO_PROXY.",
  );
}

function endpointOf(address: string) {
  const { host, port = TEMPORAL_PORT } = splitPort(address);
  return { host, port };
}

function pem(given: Variables, name: "SERVER_CA_CERT" | "CLIENT_CERT" | "CLIENT_KEY"): Buffer | undefined {
  const [data, file] = [given[`TEMPORAL_TLS_${name}_DATA`], given[`TEMPORAL_TLS_${name}_PATH`]];
  if (data) return Buffer.from(data);
  try {
    return file ? readFileSync(file) : undefined;
  } catch (error) {
    throw new InputError(`TEMPORAL_TLS_${name}_PATH cannot be read: ${messageOf(error)}`);
  }
}

/**
 * The options for Temporal's client. gRPC's own proxy handling is off, since it reads the variables by its own rules
 * and would proxy even a call to this machine.
 */
export function clientOptions(settings: TemporalSettings) {
  const options = { ...connectionOptions(settings), channelArgs: { "grpc.enable_http_proxy": 0 } };
  if (!settings.proxy) return options;
  const { origin, credentials } = settings.proxy;
  const server = authorityOf(endpointOf(settings.address));
  // These are the options that gRPC itself would derive from a proxy in the environment.
  const channelArgs = {
    ...options.channelArgs,
    "grpc.default_authority": server,
    "grpc.http_connect_target": `dns:${server}`,
    ...(credentials && { "grpc.http_connect_creds": `${credentials.username}:${credentials.password}` }),
  };
  return { ...options, address: authorityOf(targetOf(origin)), channelArgs };
}

/** The connection options for Temporal's worker. */
export function workerOptions(settings: TemporalSettings) {
  const proxy = settings.proxy && {
    type: "http-connect" as const,
    targetHost: authorityOf(targetOf(settings.proxy.origin)),
    basicAuth: settings.proxy.credentials,
  };
  return { ...connectionOptions(settings), proxy };
}

/** Temporal's address as a message shows it. */
export function describeAddress({ address, proxy }: TemporalSettings): string {
  return proxy ? `${address}, through the proxy at ${proxy.origin}` : address;
}

const authorityOf = ({ host, port }: { host: string; port: number }) => `${host}:${port}`;

function connectionOptions({ address, apiKey, tls }: TemporalSettings) {
  if (typeof tls !== "object") return { address, apiKey, tls };
  const { ca, cert, key, serverName } = tls;
  const clientCertPair = cert && key && { crt: cert, key };
  return {
    address,
    apiKey,
    tls: { serverRootCACertificate: ca, serverNameOverride: serverName, clientCertPair },
  };
}
