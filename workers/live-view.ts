import { randomBytes } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import type { Client } from "@temporalio/client";
import type { Logger } from "pino";
import { createWebSocketStream, WebSocketServer } from "ws";
import type { Host, Sandbox } from "../sandbox/sandbox.js";
import { listen, urlOf } from "../settings/listen.js";
import type { WorkerSettings } from "../settings/settings.js";
import type { Bucket } from "../store/bucket.js";
import { hostRecord, readTicket, type Ticket } from "../store/hosts.js";
import { messageOf } from "../task/errors.js";
import { OWN_WRITE_SIGNAL, type OwnWrite } from "../task/signals.js";
import { Takeover, TakeoverCommand } from "../task/takeover.js";
import { SandboxLocation } from "../task/workflow.js";
import { every } from "./every.js";
import { relay } from "./relay.js";
import { runTakeoverCommand } from "./takeover.js";

/** A takeover that cannot be confirmed within this time ends. */
const QUERY_DEADLINE_MS = 5000;
const ANNOUNCE_MS = 10_000;

/** A viewer's largest message is its clipboard, which goes nowhere. */
const MAX_MESSAGE_BYTES = 2 ** 21;

interface Parts {
  host: Host;
  hostQueue: string;
  client: Client;
  bucket: Bucket;
  log: Logger;
}

/** Opens the port on which this host shows its desktops, as RFB over a WebSocket, to the bearers of a ticket. */
export async function openLiveView(settings: WorkerSettings["liveView"]) {
  // The port alone must not keep a worker alive whose start has failed.
  const server = createServer().unref();
  const port = await listen(server, settings.listen, "DESKHAND_LIVE_LISTEN");
  const url = settings.url ?? urlOf({ ...settings.listen, port });

  async function serve(parts: Parts, signal: AbortSignal): Promise<void> {
    const viewers = new Viewers(parts);
    server.on("request", (request, response) => void viewers.answer(request, response));
    server.on("upgrade", (request, socket, head) => void viewers.admit(request, socket, head));

    // The address is stored repeatedly, since the store may be down or another worker of this home may have replaced
    // it.
    await every(ANNOUNCE_MS, signal, () =>
      hostRecord(parts.bucket, parts.hostQueue)
        .write({ url, key: viewers.key })
        .catch((err: unknown) =>
          parts.log.warn({ err }, "The live view's address could not be stored. Trying again."),
        ),
    );
    viewers.dismiss();
    server.close().closeAllConnections();
  }

  return { port, serve };
}

class Viewers {
  readonly key = randomBytes(32).toString("hex");
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });

  constructor(private readonly parts: Parts) {}

  async admit(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    const ticket = await this.ticketOf(request);
    if (!ticket) {
      socket.end("HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n");
      return;
    }
    this.sockets.handleUpgrade(request, socket, head, (webSocket) => {
      const viewer = createWebSocketStream(webSocket).on("error", () => webSocket.terminate());
      this.show(viewer, ticket)
        .catch((error: unknown) =>
          this.parts.log.debug({ err: error, task: ticket.task }, "A live view broke off."),
        )
        .finally(() => viewer.destroy());
    });
  }

  /** Runs a command for the person who has taken over. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const ticket = await this.ticketOf(request);
    try {
      if (!ticket) throw new Error("The ticket is not valid.");
      const command = TakeoverCommand.parse(await json(request));
      const sandbox = await (command.kind === "type" ? this.takeOver(ticket) : this.requireTakeover(ticket));
      const report = (write: OwnWrite) =>
        this.parts.client.workflow.getHandle(ticket.task).signal(OWN_WRITE_SIGNAL, write);
      response.end(JSON.stringify(await runTakeoverCommand(sandbox, command, report)));
    } catch (error) {
      response.writeHead(ticket ? 409 : 401).end(messageOf(error));
    }
  }

  dismiss(): void {
    for (const socket of this.sockets.clients) socket.terminate();
  }

  private async show(viewer: Duplex, ticket: Ticket): Promise<void> {
    if (ticket.takeover === undefined) return relay(viewer, this.parts.host.get(ticket.sandbox));

    const sandbox = await this.takeOver(ticket);
    const left = new AbortController();
    try {
      await Promise.race([
        sandbox.attend(left.signal),
        relay(viewer, sandbox, () => this.mayGiveInput(ticket)),
      ]);
    } finally {
      left.abort();
    }
  }

  /** Tells the guard before any input of the person's reaches the desktop. */
  private async takeOver(ticket: Ticket): Promise<Sandbox> {
    const sandbox = await this.requireTakeover(ticket);
    await sandbox.takeOver(Takeover.parse({ task: ticket.task, number: ticket.takeover }));
    return sandbox;
  }

  private async requireTakeover(ticket: Ticket): Promise<Sandbox> {
    if (!(await this.mayGiveInput(ticket))) throw new Error("The desktop has not been taken over.");
    return this.parts.host.get(ticket.sandbox);
  }

  private ticketOf({ headers }: IncomingMessage): Promise<Ticket | undefined> {
    return readTicket(headers.authorization?.replace(/^Bearer /, "") ?? "", this.key);
  }

  /** A query, unlike the memo, reflects every signal that was sent before it. */
  private async mayGiveInput({ task, takeover }: Ticket): Promise<boolean> {
    const { client } = this.parts;
    const ask = () => client.workflow.getHandle(task).query("desktop");
    const desktop = SandboxLocation.parse(await client.withDeadline(Date.now() + QUERY_DEADLINE_MS, ask));
    return takeover !== undefined && desktop?.takeover === takeover;
  }
}
