import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { ProxyFailure, proxyHeaders, rootCause } from "../../network/proxy.js";
import { connectOptionsFor, openTunnel } from "../../network/tunnel.js";
import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "../../settings/proxies.js";
import { unbracket } from "../../task/hosts.js";
import type { Release } from "../sandbox.js";
import type { Destination } from "./allowlist.js";
import { maskProxyPassword, Tunnels } from "./company-proxy.js";
import { mergeRepeatedLengths } from "./content-length.js";
import { type Exchange, hasBody, hasClientLeft, urlOf } from "./exchange.js";
import { showPage } from "./page.js";

/** Chromium's own limit. Node's default is too small for the cookies of some single sign-on systems. */
export const MAX_HEADER_BYTES = 256 * 1024;

/** Well under the kernel's two minutes, and shorter than the wait for an approved request's answer. */
const CONNECT_MS = 20_000;
/** How long Node tries one address before it moves to the next. Its default is too short for another continent. */
const ADDRESS_MS = 2000;
/** Idle connections are closed early, since a firewall may drop them silently. */
const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };

/**
 * Hop-by-hop headers, which are not forwarded. Those that frame a request's body are kept, so that Node frames it the
 * same way.
 */
const REQUEST_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|host)$/i;
const RESPONSE_HOP = /^(connection|keep-alive|proxy-.*|trailer|transfer-encoding|upgrade)$/i;

/** The proxy's outgoing side. It connects to checked addresses or to the company's proxy, and verifies certificates. */
export class Upstream {
  private readonly open = new Set<{ destroy(): void }>();
  private readonly plain = new http.Agent(KEEP_ALIVE);
  private readonly secure = new https.Agent(KEEP_ALIVE);
  private readonly tunnels = new Tunnels((authority) => this.tunnel(authority), KEEP_ALIVE);

  constructor(
    private readonly proxies: () => Proxies | undefined,
    readonly onSending: (isRead: boolean) => void,
  ) {}

  async dial(destination: Destination): Promise<Socket> {
    if (this.proxyTo(destination, true)) {
      return Object.assign(await this.tunnel(`${destination.host}:${destination.port}`), {
        allowHalfOpen: true,
      });
    }
    const socket = this.track(connect({ ...connectOptions(destination), allowHalfOpen: true }));
    await connection(socket, "connect");
    return socket;
  }

  /** Forwards a request that needs no approval. Only reads reuse connections, since only they can be retried safely. */
  async forward(exchange: Exchange, body?: Buffer): Promise<void> {
    const isRead = ["GET", "HEAD"].includes(exchange.request.method ?? "") && !hasBody(exchange);
    const { outgoing, viaProxy } = this.request(exchange, isRead);
    const abandon = () => outgoing.destroy();
    exchange.response.once("close", abandon);
    try {
      const answer = answerTo(outgoing, viaProxy);
      await Promise.race([connected(outgoing), answer]);
      this.onSending(isRead);
      if (hasClientLeft(exchange)) outgoing.destroy();
      else if (body === undefined && hasBody(exchange)) exchange.request.pipe(outgoing);
      else outgoing.end(body);
      relay(await answer, exchange, viaProxy);
    } catch (error) {
      exchange.response.off("close", abandon);
      outgoing.destroy();
      if (outgoing.reusedSocket && !hasClientLeft(exchange)) return this.forward(exchange);
      // A browser looks at no answer until its upload has been read.
      exchange.request.unpipe().resume();
      showPage(exchange.response, 502, unreachable(exchange.destination, error));
    }
  }

  /**
   * Sends an approved request exactly once. It uses a new connection, since a reused one may be dead, which would leave
   * the outcome unknown. A failure is answered with an error page, because Chromium resends after a dropped connection.
   */
  async deliver(exchange: Exchange, body: Buffer): Promise<Release> {
    const { outgoing, viaProxy } = this.request(exchange, false);
    let release: Release = { fate: "abandoned" };
    try {
      const answer = answerTo(outgoing, viaProxy);
      await Promise.race([connected(outgoing), answer]);
      if (hasClientLeft(exchange)) throw new Error("the page has left");
      this.onSending(false);
      release = { fate: "unknown" };
      outgoing.end(body);
      release = { fate: "answered", status: (await answer).statusCode ?? 0 };
      relay(await answer, exchange, viaProxy);
    } catch (error) {
      outgoing.destroy();
      if (error instanceof ProxyFailure) release = { fate: "abandoned" };
      const fate =
        release.fate === "abandoned" ? "Nothing was sent." : "The request may have been carried out.";
      showPage(exchange.response, 502, `${unreachable(exchange.destination, error)} ${fate}`);
    }
    return release;
  }

  close(): void {
    for (const one of [...this.open, this.plain, this.secure, this.tunnels]) one.destroy();
  }

  /**
   * Starts the outgoing request. `viaProxy` is the company's proxy if that sees the request itself, as it does for
   * plain HTTP.
   */
  private request(exchange: Exchange, isShared: boolean) {
    const { request, destination, secure, target } = exchange;
    const proxy = this.proxyTo(destination, secure);
    const viaProxy = secure ? undefined : proxy;
    const host = new URL(urlOf({ ...exchange, target: "" })).host;
    const proxyAuthorization = Object.entries(viaProxy ? proxyHeaders(viaProxy) : {}).flat();
    const usesTls = viaProxy ? targetOf(viaProxy.origin).secure : secure;
    const outgoing = (usesTls ? https : http).request({
      ...(viaProxy ? connectOptionsFor(viaProxy.origin) : connectOptions(destination)),
      agent: proxy && secure ? this.tunnelAgent(isShared) : isShared && (usesTls ? this.secure : this.plain),
      method: request.method,
      path: viaProxy ? urlOf(exchange) : target,
      headers: ["Host", host, ...proxyAuthorization, ...withoutHeaders(REQUEST_HOP, request.rawHeaders)],
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    return { outgoing: this.track(outgoing), viaProxy };
  }

  private proxyTo({ host, port }: Destination, secure: boolean): CompanyProxy | undefined {
    return proxyFor(this.proxies(), { host, port, secure });
  }

  private tunnelAgent(isShared: boolean): Tunnels {
    return isShared ? this.tunnels : new Tunnels((authority) => this.tunnel(authority));
  }

  private async tunnel(authority: string): Promise<Socket> {
    const proxy = this.proxies()?.https;
    if (!proxy) throw new Error("the company's proxy is no longer set");
    return this.track(await openTunnel(proxy, authority, CONNECT_MS));
  }

  private track<T extends Socket | ClientRequest>(stream: T): T {
    this.open.add(stream);
    stream.once("close", () => this.open.delete(stream));
    return stream;
  }
}

export function unreachable({ host, port }: Pick<Destination, "host" | "port">, error: unknown): string {
  return `${host}:${port} gave no answer: ${rootCause(error)}.`;
}

/** Connection options that keep the host's name for TLS to verify, but resolve it only to the checked addresses. */
function connectOptions({ host, port, addresses }: Destination) {
  const checked = addresses.map(unbracket).map((address) => ({ address, family: isIP(address) }));
  return {
    host: unbracket(host),
    port,
    noDelay: true,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_MS,
    lookup: (_name, _options, done) =>
      setImmediate(done, checked.length > 0 ? null : new Error(`${host} has no address`), checked),
  } satisfies TcpNetConnectOpts;
}

async function connection(socket: Socket, event: "connect" | "secureConnect"): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error("no connection in time")), CONNECT_MS);
  socket.once("close", () => clearTimeout(timer));
  await once(socket, event);
  clearTimeout(timer);
}

/** Resolves once the connection is up. Until then, the server has received none of the request. */
async function connected(outgoing: ClientRequest): Promise<void> {
  const socket = await new Promise<Socket>((resolve) => outgoing.once("socket", resolve));
  if (!outgoing.reusedSocket)
    await connection(socket, socket instanceof TLSSocket ? "secureConnect" : "connect");
}

function answerTo(outgoing: ClientRequest, viaProxy: CompanyProxy | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    outgoing.once("socket", (socket) => mergeRepeatedLengths(socket, MAX_HEADER_BYTES));
    outgoing.on("error", reject).once("response", (answer) => {
      // If a 407 were passed on, the browser would ask for the proxy's password.
      if (viaProxy && answer.statusCode === 407) reject(new ProxyFailure(viaProxy, 407));
      else resolve(answer);
    });
    outgoing.once("close", () => reject(new Error("the connection closed")));
  });
}

function relay(
  answer: IncomingMessage,
  { request, response }: Exchange,
  viaProxy: CompanyProxy | undefined,
): void {
  response
    .writeHead(answer.statusCode ?? 502, withoutHeaders(RESPONSE_HOP, answer.rawHeaders))
    .flushHeaders();
  const mayQuoteRequest = (answer.statusCode ?? 0) >= 400 || request.method === "TRACE";
  // A failure on either side destroys both, which is all there is to do.
  if (viaProxy && mayQuoteRequest) pipeline(answer, maskProxyPassword(viaProxy), response, () => {});
  else pipeline(answer, response, () => {});
}

function withoutHeaders(names: RegExp, rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !names.test(rawHeaders[index - (index % 2)] ?? ""));
}
