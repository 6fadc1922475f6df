import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { connect, type TLSSocket } from "node:tls";
import { Agent, type AgentConnectOpts } from "agent-base";
import { tokenOf } from "../../network/proxy.js";
import { optionsFor } from "../../network/tunnel.js";
import { within } from "../../sandbox-image/waiting.js";
import type { CompanyProxy } from "../../settings/proxies.js";
import type { Resolver } from "./addresses.js";

/** A firewall may drop a lookup, and the system's resolver then waits 10 s or more for each connection. */
const LOOKUP_MS = 3000;
/** For so long, a name whose lookup got no answer is not asked for again. */
const SILENCE_MS = 60_000;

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
    return connect({ ...optionsFor(`https://${authority}`), socket: await this.open(authority) });
  }
}

/** For names that the company's proxy resolves anyway. It finds no address where this machine cannot tell soon. */
export function withoutWaiting(resolve: Resolver): Resolver {
  const silent = new Set<string>();
  return async (name) => {
    if (silent.has(name)) return [];
    const addresses = await within(
      LOOKUP_MS,
      resolve(name).catch(() => []),
    );
    if (addresses) return addresses;
    silent.add(name);
    setTimeout(() => silent.delete(name), SILENCE_MS).unref();
    return [];
  };
}

/** A proxy's error page may quote the request that it got, as Squid's does in a link. The length stays as it is. */
export function hidingPassword(proxy: CompanyProxy) {
  const token = tokenOf(proxy)?.replace(/=+$/, "");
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
