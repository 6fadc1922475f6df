// Runs a command in a network namespace that has only loopback, and leads one port there to a socket outside.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const [port, socket, program, ...args] = process.argv.slice(2);
const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) =>
  pipeline(client, connect({ path: socket, allowHalfOpen: true }), client, () => {}),
);
await once(server.listen(Number(port), "127.0.0.1"), "listening");
const child = spawn(program, args, { stdio: "inherit" });
// The test ends the command by closing this, as its own death would.
process.stdin.on("end", () => child.kill("SIGKILL")).resume();
const [code] = await once(child, "exit");
process.exit(code ?? 1);
