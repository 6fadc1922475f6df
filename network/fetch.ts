import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "../settings/proxies.js";
import { ProxyFailure, proxyHeaders } from "./proxy.js";

export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

/** A `fetch` that goes through the company's proxy, where there is one. Its refusal is an error's `cause`. */
export function createFetch(proxies: Proxies | undefined): Fetch {
  if (!proxies) return (url, init) => fetch(url, init);
  let routing: ReturnType<typeof routeBy> | undefined;
  return async (url, init) => fetch(url, { ...init, ...(await (routing ??= routeBy(proxies))) });
}

/** Loaded only behind a proxy, since undici takes 20 MB. The way is chosen for each origin, and so for each redirect. */
async function routeBy(proxies: Proxies): Promise<object> {
  const { Agent, Pool, ProxyAgent } = await import("undici");

  /** undici gives a refusal's status only in a sentence, and does not say that a failure was the proxy's. */
  const clientOf = (proxy: CompanyProxy) => (origin: URL, options: object) => {
    const pool = new Pool(origin, options);
    const connect = pool.connect.bind(pool);
    return Object.assign(pool, {
      async connect(request: Parameters<typeof connect>[0]) {
        const tunnel = await connect(request).catch((error: unknown) => {
          throw new ProxyFailure(proxy, error);
        });
        if (tunnel.statusCode === 200) return tunnel;
        tunnel.socket.on("error", () => {}).destroy();
        throw new ProxyFailure(proxy, tunnel.statusCode);
      },
    });
  };

  const dispatcher = new Agent({
    factory(origin, options) {
      const proxy = proxyFor(proxies, targetOf(origin));
      if (!proxy) return new Pool(origin, options);
      return new ProxyAgent({
        uri: proxy.origin,
        headers: proxyHeaders(proxy),
        clientFactory: clientOf(proxy),
        // Most proxies tunnel to port 443 alone, so plain HTTP is handed to them as it is.
        proxyTunnel: false,
      });
    },
  });
  // Node's types know only the dispatcher of the older undici inside it, which takes this one all the same.
  return { dispatcher };
}
