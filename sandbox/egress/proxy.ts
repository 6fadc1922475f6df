import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { type SecureContext, TLSSocket } from "node:tls";
import { ProxyFailure } from "../../network/proxy.js";
import { normalizeHost, splitPort } from "../../task/hosts.js";
import type { Denial, Destination, Endpoint } from "./allowlist.js";
import type { Gate } from "./gate.js";
import { refuseTunnel, showPage } from "./page.js";
import type { Rule } from "./rules.js";
import { MAX_HEADER_BYTES, type Upstream, unreachable } from "./upstream.js";

/** More than Chromium opens, and few enough that both sides of them fit the usual limit of 1,024 open files. */
const MAX_CONNECTIONS = 400;
const TLS_HANDSHAKE = 0x16;

/** A destination that may be reached, and the rules about it. */
interface Route {
  destination: Destination;
  rules: Rule[];
}

interface ProxyDependencies {
  /** `secure` is false for plain HTTP, and true for a tunnel. */
  route: (endpoint: Endpoint, secure: boolean) => Promise<Route | Denial>;
  report: (endpoint: Endpoint, denial: Denial) => void;
  gate: Gate;
  upstream: Upstream;
  /** Required if the task has any request rule. */
  certificate: SecureContext | undefined;
}

/** Thrown to answer a request or a CONNECT with an error instead of forwarding it. */
class Rejection extends Error {
  constructor(
    readonly status: number,
    text: string,
  ) {
    super(text);
  }
}

/** An HTTP proxy. It tunnels to hosts that have no rule, and inspects every request to the others. */
export function createProxy({ route, report, gate, upstream, certificate }: ProxyDependencies): Server {
  /** The tunnels whose TLS we terminate. Their requests come back to this same server. */
  const terminated = new WeakMap<Socket, Route>();

  function refuse(endpoint: Endpoint, denial: Denial): Rejection {
    report(endpoint, denial);
    const flags = denial.allow.map((entry) => `--allow ${entry}`).join(" ");
    return new Rejection(403, flags === "" ? denial.why : `${denial.why} The task needs: ${flags}`);
  }

  function refuseOpaque({ host, port }: Endpoint): Rejection {
    const why = `${host}:${port} has a request rule, so a WebSocket or another protocol than HTTP cannot reach it.`;
    return refuse({ host, port }, { allow: [], why });
  }

  async function routeTo(endpoint: Endpoint | undefined, secure: boolean): Promise<Route> {
    if (endpoint === undefined) throw new Rejection(400, "The request names no valid host.");
    const found = await route(endpoint, secure).catch((error: unknown) => {
      throw new Rejection(502, unreachable(endpoint, error));
    });
    if ("why" in found) throw refuse(endpoint, found);
    return found;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const tunnel = terminated.get(request.socket);
    const secure = tunnel !== undefined;
    const [, authority, rest = ""] = /^(?:http:\/\/([^/?#]*))?(.*)$/is.exec(request.url ?? "") ?? [];
    const target = authority !== undefined && !rest.startsWith("/") ? `/${rest}` : rest;
    if (secure === (authority !== undefined) || !target.startsWith("/")) {
      throw new Rejection(400, "A proxy takes an http:// URL, or a path inside a tunnel.");
    }
    const { destination, rules } = tunnel ?? (await routeTo(endpointOf(authority ?? "", 80), false));

    // A server that hosts several sites picks one by the Host header, so the header must name the allowed destination.
    for (const claim of request.headersDistinct.host ?? []) {
      const claimed = endpointOf(claim, secure ? 443 : 80);
      if (claimed?.host !== destination.host || claimed.port !== destination.port) {
        throw new Rejection(421, `The Host header does not name ${destination.host}:${destination.port}.`);
      }
    }
    if (rules.length > 0 && "upgrade" in request.headers) throw refuseOpaque(destination);
    await gate.pass({ request, response, destination, secure, target }, rules);
  }

  async function openTunnel({ url = "", socket: client }: IncomingMessage): Promise<void> {
    const outer = terminated.get(client);
    if (outer !== undefined) throw refuseOpaque(outer.destination);
    const found = await routeTo(endpointOf(url, 443), true);
    if (found.rules.length > 0) return terminate(client, found);

    const remote = await upstream.dial(found.destination).catch((error: unknown) => {
      const why = unreachable(found.destination, error);
      // This failure is reported, since a browser does not show why a tunnel failed and nobody would guess this cause.
      if (error instanceof ProxyFailure) report(found.destination, { allow: [], why });
      throw new Rejection(502, why);
    });
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    // Listeners run in the order in which they were added, so this one sees each chunk before the pipeline sends it.
    client.pause().on("data", () => upstream.onSending(false));
    // Each direction ends by itself, and a failure in either destroys both sockets.
    pipeline(client, remote, () => {});
    pipeline(remote, client, () => {});
    client.resume();
  }

  async function terminate(client: Socket, found: Route): Promise<void> {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    await once(client, "readable");
    const start: unknown = client.read();
    if (!Buffer.isBuffer(start)) return void client.destroy();
    if (start[0] !== TLS_HANDSHAKE) throw refuseOpaque(found.destination);
    client.unshift(start);
    const inner = new TLSSocket(client, { isServer: true, secureContext: certificate });
    terminated.set(inner, found);
    server.emit("connection", inner);
  }

  // No timeouts: an upload may be slow, and closing an idle connection races with the browser's next request.
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0, keepAliveTimeout: 0 });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("request", (request, response) => {
    serve(request, response).catch((error: unknown) => showPage(response, ...answerFor(error)));
  });
  server.on("connect", (request, client, head) => {
    client.on("error", () => client.destroy()).unshift(head);
    openTunnel(request).catch((error: unknown) => refuseTunnel(client, ...answerFor(error)));
  });
  return server;
}

function answerFor(error: unknown): [status: number, text: string] {
  return error instanceof Rejection
    ? [error.status, error.message]
    : [500, `The proxy failed: ${String(error)}`];
}

function endpointOf(authority: string, usualPort: number): Endpoint | undefined {
  const { host: given, port = usualPort } = splitPort(authority);
  const host = normalizeHost(given);
  return host === undefined || port < 1 || port > 65_535 ? undefined : { host, port };
}
