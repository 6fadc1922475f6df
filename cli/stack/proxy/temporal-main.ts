// Temporal's development server has no authentication on any of its seven ports, so it runs in a network namespace
// of its own. This process listens outside, and hands its own user's connections to `temporal-inner-main.ts`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { packageFile } from "../../../settings/package.js";
import { peerUser } from "./peer.js";
import { endWith } from "./server.js";

const [grpc, webUi, ...command] = process.argv.slice(2);

const namespace = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];
const script = [...process.execArgv, packageFile("dist/cli/stack/proxy/temporal-inner-main.js")];
const inner = endWith(
  spawn("bwrap", [...namespace, process.execPath, ...script, ...command], {
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  }),
).on("error", (error) => {
  console.error(`bubblewrap cannot be run (${error.message}). Install it with: deskhand setup`);
  process.exit(1);
});
process.on("SIGTERM", () => inner.connected && inner.disconnect());
await once(inner, "message");

for (const [service, port] of Object.entries({ webUi, grpc })) {
  const server = createServer(
    { pauseOnConnect: true, noDelay: true },
    (socket) => void admit(service, socket),
  );
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}

async function admit(service: string, socket: Socket): Promise<void> {
  socket.on("error", () => {});
  const user = await peerUser(socket);
  // Root can read the database anyway.
  const isAdmitted = user === 0 || (user !== undefined && user === process.getuid?.());
  if (isAdmitted) inner.send(service, socket, (error) => error && socket.destroy());
  else socket.destroy();
}
