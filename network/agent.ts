import http, { type ClientRequest } from "node:http";
import https from "node:https";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { type CompanyProxy, type Proxies, proxyFor } from "../settings/proxies.js";
import { ProxyFailure, proxyHeaders } from "./proxy.js";

/**
 * An agent for the SDKs that use Node's own HTTP client. It decides for each request whether to use the proxy, since
 * the SDKs fetch their credentials from other hosts than their endpoint. Only TLS connections are kept alive.
 */
export class ProxyingAgent extends Agent {
  private readonly direct: Agents = { http: new http.Agent(), https: new https.Agent({ keepAlive: true }) };
  private readonly proxied: Agents;

  constructor(private readonly proxies: Proxies) {
    super({ keepAlive: true });
    const { https: secure, http: plain } = proxies;
    this.proxied = {
      http: plain ? new HttpProxyAgent(plain.origin, { headers: proxyHeaders(plain) }) : this.direct.http,
      https: new HttpsProxyAgent(secure.origin, { headers: proxyHeaders(secure), keepAlive: true }),
    };
  }

  override connect(
    request: ClientRequest,
    { host = "", port, secureEndpoint }: AgentConnectOpts,
  ): http.Agent {
    const proxy = proxyFor(this.proxies, { host, port, secure: secureEndpoint });
    if (proxy) failOnRefusal(request, proxy);
    return (proxy ? this.proxied : this.direct)[secureEndpoint ? "https" : "http"];
  }

  override destroy(): void {
    for (const agent of [this.direct, this.proxied].flatMap(Object.values)) agent.destroy();
  }
}

type Agents = Record<"http" | "https", http.Agent>;

/**
 * Turns a refused tunnel into an error. The library would pass the proxy's refusal to the SDK as if it were the
 * server's answer.
 */
function failOnRefusal(request: ClientRequest, proxy: CompanyProxy): void {
  request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => {
    if (statusCode !== 200) request.destroy(new ProxyFailure(proxy, statusCode));
  });
}
