import { once } from "node:events";
import { chmod, rm } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { socketOfRemote } from "../../sandbox-image/protocol.js";
import type { RemoteApp } from "../../task/apps.js";
import type { Denial, Destination, Endpoint } from "./allowlist.js";
import { type Upstream, unreachable } from "./upstream.js";

/** An admin has named the host, so it may have any address, private or not. */
const ANY_ADDRESS = ["0.0.0.0/0", "::/0"];

/** So that a firewall does not forget a session while a person is asked. */
const KEEP_ALIVE_MS = 30_000;

interface Parts {
  folder: string;
  resolve: (endpoint: Endpoint, allow: string[]) => Promise<Destination | Denial>;
  upstream: Upstream;
}

/**
 * Listens on a socket that leads to a remote app's host and nowhere else. The browser's proxy does not lead there.
 * A connection first gets one line, which is empty or says why the host cannot be reached.
 */
export async function serveRemote(app: RemoteApp, { folder, resolve, upstream }: Parts): Promise<Server> {
  async function dial(): Promise<Socket | Denial> {
    const verdict = await resolve(app, [`${app.host}:${app.port}`, ...ANY_ADDRESS]);
    return "why" in verdict ? verdict : upstream.dial(verdict);
  }

  async function passOn(viewer: Socket): Promise<void> {
    viewer.on("error", () => viewer.destroy());
    const far = await dial().catch((error: unknown) => ({ why: unreachable(app, error) }));
    if ("why" in far) return void viewer.end(`${far.why.replaceAll("\n", " ")}\n`);
    viewer.write("\n");
    // Listeners are called in their order, so this one hears of each chunk before the pipeline passes it on.
    viewer.pause().on("data", () => upstream.onSending(false));
    // What a frozen connection has not delivered must not arrive later, in the middle of other work.
    viewer.prependListener("end", () =>
      far instanceof TLSSocket || far.destroyed ? far.destroy() : far.resetAndDestroy(),
    );
    pipeline(viewer, far.setKeepAlive(true, KEEP_ALIVE_MS), viewer, () => {});
    viewer.resume();
  }

  const path = join(folder, socketOfRemote(app));
  const server = createServer((viewer) => void passOn(viewer));
  await rm(path, { force: true });
  await once(server.listen(path), "listening");
  // The desktop may be another user. No one else can enter the sandbox's folder.
  await chmod(path, 0o666);
  return server;
}
