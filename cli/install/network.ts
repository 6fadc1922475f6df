// The checks that `doctor` makes of a company's network. Each takes the same route as a worker would.
import { z } from "zod";
import { CONNECTORS } from "../../activities/model/providers.js";
import { createFetch } from "../../network/fetch.js";
import { asksForPassword, ProxyFailure, rootCause } from "../../network/proxy.js";
import { openTunnel } from "../../network/tunnel.js";
import { readAuthorities } from "../../settings/authorities.js";
import { type CompanyProxy, proxyFor, targetOf } from "../../settings/proxies.js";
import { hasModelKey } from "../../settings/read.js";
import type { Settings } from "../../settings/settings.js";
import { count } from "../../task/text.js";
import type { Outcome } from "./examine.js";
import { RELEASE } from "./micromamba.js";
import { copiesOf } from "./programs.js";

/** Longer than a connection to another continent takes, and short enough to wait for. */
const TIMEOUT_MS = 15_000;

/** This name is reserved (RFC 6761), so the proxy checks the password but connects to nothing. */
const NOWHERE = "deskhand.invalid:443";

export async function proxy({ proxies }: Settings): Promise<Outcome> {
  if (!proxies) return undefined;
  const { http, https } = proxies;
  await Promise.all([https, http].map(async (one) => one && signIn(one)));
  return ["ok", `${https.origin} answers. Plain HTTP goes ${http ? `through ${http.origin}` : "directly"}`];
}

async function signIn(one: CompanyProxy): Promise<void> {
  try {
    (await openTunnel(one, NOWHERE, TIMEOUT_MS)).destroy();
  } catch (error) {
    const status = error instanceof ProxyFailure ? error.status : undefined;
    if (status === undefined || asksForPassword(status)) throw error;
  }
}

export function authorities({ env }: Settings): Outcome {
  const all = readAuthorities(env);
  if (all.length === 0) return undefined;
  const found = `${count(all.length, "certificate")} in ${env.NODE_EXTRA_CA_CERTS}`;
  return all.some(({ validTo }) => Date.parse(validTo) > Date.now())
    ? ["ok", found]
    : ["fault", `${found}, but past the end of validity. Ask for the company's current one.`];
}

/**
 * Checks that the model's API is reachable. It sends no key, so it costs nothing. It is skipped outside a company's
 * network.
 */
export function api(settings: Settings): Promise<Outcome> | undefined {
  const { api, catalog, env, proxies } = settings;
  const address = api.baseUrl ?? CONNECTORS[catalog.provider].origin?.(api.region);
  const matters = hasModelKey(env) && (proxies || env.NODE_EXTRA_CA_CERTS);
  return address && matters ? reach(settings, address) : undefined;
}

/** Checks that the download server is reachable. It is skipped once nothing is left to download. */
export function downloads(settings: Settings): Promise<Outcome> | undefined {
  const lacks = (["temporal", "garage"] as const).some((name) => copiesOf(name, settings).length === 0);
  return settings.proxies && !settings.temporal && lacks ? reach(settings, RELEASE) : undefined;
}

/** Sends HEAD for a server's root, so that a webhook's path is neither called nor printed. */
export async function reach({ proxies }: Settings, address: string): Promise<Outcome> {
  const { origin } = new URL(address);
  const through = proxyFor(proxies, targetOf(origin));
  const way = through ? `through ${through.origin}` : "directly";
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { status } = await createFetch(proxies)(origin, { method: "HEAD", redirect: "manual", signal });
    // Without TLS, a refusal by the proxy looks the same as one by the server.
    return through && !targetOf(origin).secure && status >= 400
      ? ["note", `${origin} or the proxy at ${through.origin} answers ${status}`]
      : ["ok", `${origin} answers, ${way}`];
  } catch (error) {
    const advice = isUntrusted(error) ? "\nName the authority that signed it in NODE_EXTRA_CA_CERTS." : "";
    return ["fault", `${origin} was not reached: ${rootCause(error)}.${advice}`];
  }
}

/** OpenSSL's names for a chain that ends in no known authority. */
function isUntrusted(error: unknown): boolean {
  const code = z.object({ cause: z.object({ code: z.string() }) }).safeParse(error).data?.cause.code;
  return /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/.test(code ?? "");
}
