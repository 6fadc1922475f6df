import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { ProxyFailure, proxyHeaders, rootCause } from "../../network/proxy.js";
import { openTunnel, optionsFor } from "../../network/tunnel.js";
import { type CompanyProxy, type Proxies, proxyFor, targetOf } from "../../settings/proxies.js";
import { unbracket } from "../../task/hosts.js";
import type { Release } from "../sandbox.js";
import type { Destination } from "./allowlist.js";
import { hidingPassword, Tunnels } from "./company-proxy.js";
import { mergeRepeatedLengths } from "./content-length.js";
import { type Exchange, hasBody, hasLeft, urlOf } from "./exchange.js";
import { showPage } from "./page.js";

/** Chromium's own limit. Node's default is less than the cookies of some single sign-ons. */
export const MAX_HEADER_BYTES = 256 * 1024;

/** Well under the kernel's two minutes, and under the wait for an approved request's answer. */
const CONNECT_MS = 20_000;
/** Node gives up on an address when it tries the next, by default too soon for another continent. */
const ADDRESS_MS = 2000;
/** A firewall may forget an idle connection without a word. */
const SHARED = { keepAlive: true, timeout: 30_000 };

/** Headers about the connection to us. Those that frame a request's body stay, so that Node frames it alike. */
const REQUEST_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|host)$/i;
const RESPONSE_HOP = /^(connection|keep-alive|proxy-.*|trailer|transfer-encoding|upgrade)$/i;

/** The proxy's side toward servers. It connects to checked addresses or the company's proxy, and verifies certificates. */
export class Upstream {
  private readonly open = new Set<{ destroy(): void }>();
  private readonly plain = new http.Agent(SHARED);
  private readonly secure = new https.Agent(SHARED);
  private readonly tunnels = new Tunnels((authority) => this.tunnel(authority), SHARED);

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
    const socket = this.track(connect({ ...routeTo(destination), allowHalfOpen: true }));
    await connection(socket, "connect");
    return socket;
  }

  /** Passes on a request that needs no approval. Only a read shares a connection, since only it can be retried. */
  async forward(exchange: Exchange, body?: Buffer): Promise<void> {
    const isRead = ["GET", "HEAD"].includes(exchange.request.method ?? "") && !hasBody(exchange);
    const { outgoing, handedTo } = this.request(exchange, isRead);
    const abandon = () => outgoing.destroy();
    exchange.response.once("close", abandon);
    try {
      const answer = answerTo(outgoing, handedTo);
      await Promise.race([connected(outgoing), answer]);
      this.onSending(isRead);
      if (hasLeft(exchange)) outgoing.destroy();
      else if (body === undefined && hasBody(exchange)) exchange.request.pipe(outgoing);
      else outgoing.end(body);
      relay(await answer, exchange, handedTo);
    } catch (error) {
      exchange.response.off("close", abandon);
      outgoing.destroy();
      if (outgoing.reusedSocket && !hasLeft(exchange)) return this.forward(exchange);
      // A browser looks at no answer until its upload has been read.
      exchange.request.unpipe().resume();
      showPage(exchange.response, 502, unreachable(exchange.destination, error));
    }
  }

  /**
   * Sends an approved request, once, on a new connection: a reused one may be dead, which would leave the
   * outcome unknown. A failure gets a page, because Chromium answers a dropped connection with a resend.
   */
  async deliver(exchange: Exchange, body: Buffer): Promise<Release> {
    const { outgoing, handedTo } = this.request(exchange, false);
    let release: Release = { fate: "abandoned" };
    try {
      const answer = answerTo(outgoing, handedTo);
      await Promise.race([connected(outgoing), answer]);
      if (hasLeft(exchange)) throw new Error("the page has left");
      this.onSending(false);
      release = { fate: "unknown" };
      outgoing.end(body);
      release = { fate: "answered", status: (await answer).statusCode ?? 0 };
      relay(await answer, exchange, handedTo);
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

  /** `handedTo` is the company's proxy where it reads the request, as it does plain HTTP. */
  private request(exchange: Exchange, isShared: boolean) {
    const { request, destination, secure, target } = exchange;
    const proxy = this.proxyTo(destination, secure);
    const handedTo = secure ? undefined : proxy;
    const host = new URL(urlOf({ ...exchange, target: "" })).host;
    const signIn = Object.entries(handedTo ? proxyHeaders(handedTo) : {}).flat();
    const usesTls = handedTo ? targetOf(handedTo.origin).secure : secure;
    const outgoing = (usesTls ? https : http).request({
      ...(handedTo ? optionsFor(handedTo.origin) : routeTo(destination)),
      agent: proxy && secure ? this.tunnelAgent(isShared) : isShared && (usesTls ? this.secure : this.plain),
      method: request.method,
      path: handedTo ? urlOf(exchange) : target,
      headers: ["Host", host, ...signIn, ...without(REQUEST_HOP, request.rawHeaders)],
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    return { outgoing: this.track(outgoing), handedTo };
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

/** The name is still given, for TLS to verify, but it resolves to the checked addresses and no others. */
function routeTo({ host, port, addresses }: Destination) {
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

/** Until this resolves, the server has none of the request. */
async function connected(outgoing: ClientRequest): Promise<void> {
  const socket = await new Promise<Socket>((resolve) => outgoing.once("socket", resolve));
  if (!outgoing.reusedSocket)
    await connection(socket, socket instanceof TLSSocket ? "secureConnect" : "connect");
}

function answerTo(outgoing: ClientRequest, handedTo: CompanyProxy | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    outgoing.once("socket", (socket) => mergeRepeatedLengths(socket, MAX_HEADER_BYTES));
    outgoing.on("error", reject).once("response", (answer) => {
      // Passed on, this would have the browser ask for the proxy's password.
      if (handedTo && answer.statusCode === 407) reject(new ProxyFailure(handedTo, 407));
      else resolve(answer);
    });
    outgoing.once("close", () => reject(new Error("the connection closed")));
  });
}

function relay(
  answer: IncomingMessage,
  { request, response }: Exchange,
  handedTo: CompanyProxy | undefined,
): void {
  response.writeHead(answer.statusCode ?? 502, without(RESPONSE_HOP, answer.rawHeaders)).flushHeaders();
  const mayQuoteRequest = (answer.statusCode ?? 0) >= 400 || request.method === "TRACE";
  // A failure on either side destroys both, which is all there is to do.
  if (handedTo && mayQuoteRequest) pipeline(answer, hidingPassword(handedTo), response, () => {});
  else pipeline(answer, response, () => {});
}

function without(names: RegExp, rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !names.test(rawHeaders[index - (index % 2)] ?? ""));
}
