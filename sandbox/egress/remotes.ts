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

/** Keep-alives stop a firewall from dropping an idle session while the task waits for a person. */
const KEEP_ALIVE_MS = 30_000;

interface RemoteDependencies {
  folder: string;
  resolve: (endpoint: Endpoint, allow: string[]) => Promise<Destination | Denial>;
  upstream: Upstream;
}

/**
 * Listens on a socket that leads only to a remote app's host, which the browser's proxy does not reach. A connection
 * first receives one line, which is empty on success and otherwise says why the host cannot be reached.
 */
export async function serveRemote(
  app: RemoteApp,
  { folder, resolve, upstream }: RemoteDependencies,
): Promise<Server> {
  async function dial(): Promise<Socket | Denial> {
    const verdict = await resolve(app, [`${app.host}:${app.port}`, ...ANY_ADDRESS]);
    return "why" in verdict ? verdict : upstream.dial(verdict);
  }

  async function passOn(viewer: Socket): Promise<void> {
    viewer.on("error", () => viewer.destroy());
    const remote = await dial().catch((error: unknown) => ({ why: unreachable(app, error) }));
    if ("why" in remote) return void viewer.end(`${remote.why.replaceAll("\n", " ")}\n`);
    viewer.write("\n");
    // Listeners run in the order in which they were added, so this one sees each chunk before the pipeline sends it.
    viewer.pause().on("data", () => upstream.onSending(false));
    // The connection is reset, so that input stuck in a frozen connection cannot arrive later, in the middle of other
    // work.
    viewer.prependListener("end", () =>
      remote instanceof TLSSocket || remote.destroyed ? remote.destroy() : remote.resetAndDestroy(),
    );
    pipeline(viewer, remote.setKeepAlive(true, KEEP_ALIVE_MS), viewer, () => {});
    viewer.resume();
  }

  const path = join(folder, socketOfRemote(app));
  const server = createServer((viewer) => void passOn(viewer));
  await rm(path, { force: true });
  await once(server.listen(path), "listening");
  // The desktop may run as another user. This is safe, since nobody else can enter the sandbox's folder.
  await chmod(path, 0o666);
  return server;
}
