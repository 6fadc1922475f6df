import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../task/errors.js";
import type { TemporalSettings } from "./settings.js";
import type { Variables } from "./variables.js";

/** The variables are those of Temporal's own CLI, in which an API key or any TLS setting turns TLS on. */
export function temporalOf(given: Variables): TemporalSettings | undefined {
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
    // Left unsaid, the SDK would turn it on for an API key even against TEMPORAL_TLS=false.
    tls: secure && (detailed ? details : true),
  };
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

/** The options that Temporal's client connection and its worker connection both take. */
export function connectionOptions({ address, apiKey, tls }: TemporalSettings) {
  if (typeof tls !== "object") return { address, apiKey, tls };
  const { ca, cert, key, serverName } = tls;
  const clientCertPair = cert && key && { crt: cert, key };
  return {
    address,
    apiKey,
    tls: { serverRootCACertificate: ca, serverNameOverride: serverName, clientCertPair },
  };
}
