import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "../settings/proxies.js";
import { ProxyFailure, proxyHeaders } from "./proxy.js";

export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

/**
 * A `fetch` that goes through the company's proxy, if there is one. A refusal by the proxy is the `cause` of the thrown
 * error.
 */
export function createFetch(proxies: Proxies | undefined): Fetch {
  if (!proxies) return (url, init) => fetch(url, init);
  let routing: ReturnType<typeof createDispatcher> | undefined;
  return async (url, init) => fetch(url, { ...init, ...(await (routing ??= createDispatcher(proxies))) });
}

/**
 * undici takes 20 MB, so it is loaded only behind a proxy. The route is chosen for each origin, and so for each
 * redirect.
 */
async function createDispatcher(proxies: Proxies): Promise<object> {
  const { Agent, Pool, ProxyAgent } = await import("undici");

  /**
   * We wrap `connect`, since undici reports a refusal's status only in its message and does not say that the proxy
   * failed.
   */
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
        // Most proxies tunnel only to port 443, so plain HTTP is sent to them without a tunnel.
        proxyTunnel: false,
      });
    },
  });
  // The return type is loose because Node's types know only its bundled, older undici. Node accepts this dispatcher
  // anyway.
  return { dispatcher };
}
