// Inside Temporal's network namespace: runs the server, and joins it to the connections that `temporal-main.ts` admits.
import { connect, Socket } from "node:net";
import { pipeline } from "node:stream";
import { INNER_PORTS } from "./ports.js";
import { startServer, untilListening } from "./server.js";
import { createWebUiProxy } from "./web-ui.js";

const host = "127.0.0.1";
const server = startServer(process.argv.slice(2), "temporal.lock");
const webUi = createWebUiProxy(INNER_PORTS.webUi);

process.on("disconnect", () => server.kill());
process.on("message", (service, socket) => {
  if (!(socket instanceof Socket)) return;
  if (service === "webUi") webUi.emit("connection", socket);
  else pipeline(socket, connect({ host, port: INNER_PORTS.grpc, noDelay: true }), socket, () => {});
});

for (const port of Object.values(INNER_PORTS)) await untilListening({ host, port });
if (process.connected) process.send?.("listening");
