import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { type CompanyProxy, targetOf } from "../settings/proxies.js";
import { unbracket } from "../task/hosts.js";
import { ProxyFailure, proxyHeaders } from "./proxy.js";

/** Opens a connection to `authority`, a host and a port, for any protocol. Throws a `ProxyFailure`. */
export function openTunnel(proxy: CompanyProxy, authority: string, limitMs: number): Promise<Socket> {
  const request = (targetOf(proxy.origin).secure ? https : http).request({
    ...connectOptionsFor(proxy.origin),
    method: "CONNECT",
    path: authority,
    headers: { Host: authority, Connection: "keep-alive", ...proxyHeaders(proxy) },
    agent: false,
  });
  const timer = setTimeout(() => request.destroy(new Error("no connection in time")), limitMs);
  return new Promise<Socket>((resolve, reject) => {
    request.on("error", (error) => reject(new ProxyFailure(proxy, error)));
    request.end().once("connect", ({ statusCode = 0 }, socket, head) => {
      if (statusCode < 200 || statusCode > 299) {
        socket.destroy();
        return reject(new ProxyFailure(proxy, statusCode));
      }
      // A server that speaks first, as in VNC, may have sent data along with the proxy's answer.
      socket.setNoDelay().unshift(head);
      resolve(socket);
    });
  }).finally(() => clearTimeout(timer));
}

/**
 * Sets the TLS server name explicitly, since Node would take it from the `Host` header. It must be empty for an IP
 * address.
 */
export function connectOptionsFor(origin: string) {
  const { host, port } = targetOf(origin);
  const bare = unbracket(host);
  return { host: bare, port, servername: isIP(bare) ? "" : bare };
}
