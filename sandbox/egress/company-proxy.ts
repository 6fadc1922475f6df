import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { connect, type TLSSocket } from "node:tls";
import { Agent, type AgentConnectOpts } from "agent-base";
import { basicAuthToken } from "../../network/proxy.js";
import { connectOptionsFor } from "../../network/tunnel.js";
import { within } from "../../sandbox-image/waiting.js";
import type { CompanyProxy } from "../../settings/proxies.js";
import type { Resolver } from "./addresses.js";

/** A firewall may drop a DNS query, and the system's resolver then waits 10 s or more for each connection. */
const LOOKUP_MS = 3000;
/** A name whose DNS query timed out is not queried again for this long. */
const RETRY_LOOKUP_MS = 60_000;

/** Makes TLS connections through the company's proxy. A request gets no socket until the tunnel is open. */
export class Tunnels extends Agent {
  constructor(
    private readonly open: (authority: string) => Promise<Socket>,
    options?: { keepAlive: boolean; timeout: number },
  ) {
    super(options);
  }

  override async connect(_request: ClientRequest, { host = "", port }: AgentConnectOpts): Promise<TLSSocket> {
    const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
    return connect({ ...connectOptionsFor(`https://${authority}`), socket: await this.open(authority) });
  }
}

/**
 * Wraps a resolver so that it returns no addresses if it fails or is slow. It is for names that the company's proxy
 * resolves anyway.
 */
export function withTimeout(resolve: Resolver): Resolver {
  const timedOut = new Set<string>();
  return async (name) => {
    if (timedOut.has(name)) return [];
    const addresses = await within(
      LOOKUP_MS,
      resolve(name).catch(() => []),
    );
    if (addresses) return addresses;
    timedOut.add(name);
    setTimeout(() => timedOut.delete(name), RETRY_LOOKUP_MS).unref();
    return [];
  };
}

/**
 * Masks the proxy's credentials in a response, without changing its length. A proxy's error page may quote the request
 * that it got, as Squid's does in a link.
 */
export function maskProxyPassword(proxy: CompanyProxy) {
  const token = basicAuthToken(proxy)?.replace(/=+$/, "");
  const spellings = token ? [token, encodeURIComponent(token)] : [];
  const longest = Math.max(0, ...spellings.map(({ length }) => length));
  return async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let unsent = "";
    for await (const chunk of chunks) {
      unsent += chunk.toString("latin1");
      for (const spelling of spellings) unsent = unsent.replaceAll(spelling, "*".repeat(spelling.length));
      const safe = Math.max(0, unsent.length - longest);
      yield Buffer.from(unsent.slice(0, safe), "latin1");
      unsent = unsent.slice(safe);
    }
    yield Buffer.from(unsent, "latin1");
  };
}
