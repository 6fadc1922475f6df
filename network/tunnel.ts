import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { type CompanyProxy, targetOf } from "../settings/proxies.js";
import { unbracket } from "../task/hosts.js";
import { ProxyFailure, proxyHeaders } from "./proxy.js";

/** Opens a connection to `authority`, a host and a port, for any protocol. Throws a `ProxyFailure`. */
export function openTunnel(proxy: CompanyProxy, authority: string, limitMs: number): Promise<Socket> {
  const request = (targetOf(proxy.origin).secure ? https : http).request({
    ...optionsFor(proxy.origin),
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
      // A server that speaks first, as in VNC, may have done so along with the proxy's answer.
      socket.setNoDelay().unshift(head);
      resolve(socket);
    });
  }).finally(() => clearTimeout(timer));
}

/** Node would take the name to verify from the `Host` header. TLS has no place for an address in that role. */
export function optionsFor(origin: string) {
  const { host, port } = targetOf(origin);
  const bare = unbracket(host);
  return { host: bare, port, servername: isIP(bare) ? "" : bare };
}
