import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { z } from "zod";
import type { RemoteApp } from "../../../task/apps.js";
import { INSIDE, socketOfRemote } from "../../protocol.js";

/** A first answer that takes longer comes from a busy server, and says nothing about the distance. */
const MAX_ROUND_TRIP_MS = 500;

/** A viewer's connection to the guard. The bytes are encrypted, but their timing shows whether the other side answers. */
export class Link {
  receivedAt = 0;
  /** How long the server took to answer the viewer's first message. */
  roundTripMs = 0;
  /** Why the guard could not reach the host. */
  fault: string | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (viewer) => void this.join(viewer));

  constructor(private readonly app: RemoteApp) {}

  get isOpen(): boolean {
    return this.sockets.size > 0;
  }

  /** Returns the loopback port for the viewer. */
  async listen(): Promise<number> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return z.object({ port: z.int() }).parse(this.server.address()).port;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async join(viewer: Socket): Promise<void> {
    const guard = connect(`${INSIDE.egress}/${socketOfRemote(this.app)}`);
    const end = () => {
      this.sockets.delete(guard);
      for (const socket of [viewer, guard]) socket.destroy();
    };
    this.sockets.add(guard.on("error", end).on("close", end));
    viewer.on("error", end).on("close", end);

    const first = await new Promise<Buffer>((resolve) =>
      guard.once("data", (chunk: Buffer) => {
        guard.pause();
        resolve(chunk);
      }),
    );
    this.fault = first.toString().split("\n", 1)[0] || undefined;
    if (this.fault) return end();
    viewer.write(first.subarray(1));
    viewer.once("data", () => {
      const sentAt = performance.now();
      guard.once("data", () => {
        this.roundTripMs = Math.min(performance.now() - sentAt, MAX_ROUND_TRIP_MS);
      });
    });
    guard.on("data", () => {
      this.receivedAt = performance.now();
    });
    pipeline(viewer, guard, viewer, end);
  }
}
