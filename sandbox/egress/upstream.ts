import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { pipeline } from "node:stream";
import { messageOf } from "../../task/errors.js";
import { unbracket } from "../../task/hosts.js";
import type { Release } from "../sandbox.js";
import type { Destination } from "./allowlist.js";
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
const IDLE_MS = 30_000;

/** Headers about the connection to us. Those that frame a request's body stay, so that Node frames it alike. */
const REQUEST_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|host)$/i;
const RESPONSE_HOP = /^(connection|keep-alive|proxy-.*|trailer|transfer-encoding|upgrade)$/i;

/** The proxy's side toward servers. It connects to checked addresses only, and verifies certificates. */
export class Upstream {
  private readonly open = new Set<{ destroy(): void }>();
  private readonly plain = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
  private readonly secure = new https.Agent({ keepAlive: true, timeout: IDLE_MS });

  constructor(readonly onSending: (isRead: boolean) => void = () => {}) {}

  async dial(destination: Destination): Promise<Socket> {
    const socket = this.track(connect({ ...routeTo(destination), allowHalfOpen: true }));
    await connection(socket, "connect");
    return socket;
  }

  /** Passes on a request that needs no approval. Only a read shares a connection, since only it can be retried. */
  async forward(exchange: Exchange, body?: Buffer): Promise<void> {
    const isRead = ["GET", "HEAD"].includes(exchange.request.method ?? "") && !hasBody(exchange);
    const outgoing = this.request(exchange, isRead && (exchange.secure ? this.secure : this.plain));
    const abandon = () => outgoing.destroy();
    exchange.response.once("close", abandon);
    try {
      const answer = answerTo(outgoing);
      await Promise.race([connected(outgoing, exchange), answer]);
      this.onSending(isRead);
      if (hasLeft(exchange)) outgoing.destroy();
      else if (body === undefined && hasBody(exchange)) exchange.request.pipe(outgoing);
      else outgoing.end(body);
      relay(await answer, exchange);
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
    const outgoing = this.request(exchange, false);
    let release: Release = { fate: "abandoned" };
    try {
      const answer = answerTo(outgoing);
      await Promise.race([connected(outgoing, exchange), answer]);
      if (hasLeft(exchange)) throw new Error("the page has left");
      this.onSending(false);
      release = { fate: "unknown" };
      outgoing.end(body);
      release = { fate: "answered", status: (await answer).statusCode ?? 0 };
      relay(await answer, exchange);
    } catch (error) {
      outgoing.destroy();
      const fate =
        release.fate === "abandoned" ? "Nothing was sent." : "The request may have been carried out.";
      showPage(exchange.response, 502, `${unreachable(exchange.destination, error)} ${fate}`);
    }
    return release;
  }

  close(): void {
    for (const one of [...this.open, this.plain, this.secure]) one.destroy();
  }

  private request(exchange: Exchange, agent: http.Agent | false): ClientRequest {
    const { request, destination, secure, target } = exchange;
    const host = new URL(urlOf({ ...exchange, target: "" })).host;
    return this.track(
      (secure ? https : http).request({
        ...routeTo(destination),
        agent,
        method: request.method,
        path: target,
        headers: ["Host", host, ...without(REQUEST_HOP, request.rawHeaders)],
        maxHeaderSize: MAX_HEADER_BYTES,
      }),
    );
  }

  private track<T extends Socket | ClientRequest>(stream: T): T {
    this.open.add(stream);
    stream.once("close", () => this.open.delete(stream));
    return stream;
  }
}

export function unreachable({ host, port }: Pick<Destination, "host" | "port">, error: unknown): string {
  const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
  return `${host}:${port} gave no answer: ${causes.map(messageOf).join(", ")}.`;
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
    lookup: (_name, _options, done) => setImmediate(done, null, checked),
  } satisfies TcpNetConnectOpts;
}

async function connection(socket: Socket, event: "connect" | "secureConnect"): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error("no connection in time")), CONNECT_MS);
  socket.once("close", () => clearTimeout(timer));
  await once(socket, event);
  clearTimeout(timer);
}

/** Until this resolves, the server has none of the request. */
async function connected(outgoing: ClientRequest, { secure }: Exchange): Promise<void> {
  const socket = await new Promise<Socket>((resolve) => outgoing.once("socket", resolve));
  if (!outgoing.reusedSocket) await connection(socket, secure ? "secureConnect" : "connect");
}

function answerTo(outgoing: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    outgoing.once("socket", (socket) => mergeRepeatedLengths(socket, MAX_HEADER_BYTES));
    outgoing.once("response", resolve).on("error", reject);
    outgoing.once("close", () => reject(new Error("the connection closed")));
  });
}

function relay(answer: IncomingMessage, { response }: Exchange): void {
  response.writeHead(answer.statusCode ?? 502, without(RESPONSE_HOP, answer.rawHeaders)).flushHeaders();
  // A failure on either side destroys both, which is all there is to do.
  pipeline(answer, response, () => {});
}

function without(names: RegExp, rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !names.test(rawHeaders[index - (index % 2)] ?? ""));
}
