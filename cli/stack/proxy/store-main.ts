// Garage runs SQLite with synchronous=NORMAL at most, which commits to the write-ahead log without syncing it. So
// Garage listens on a Unix socket, and this process passes each answer on only after it has synced that log.
// It starts Garage where it is given a command, and under Compose stands in front of another container's.
import { rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { pipeline, Transform } from "node:stream";
import { startServer, untilListening } from "./server.js";

const [host, port, path = "", log = "", ...command] = process.argv.slice(2);

/** It is opened anew each time, since SQLite removes it with its last connection, after a checkpoint that is synced. */
async function syncLog(): Promise<void> {
  const file = await open(log, "r").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (file) await file.datasync().finally(() => file.close());
}

if (command.length > 0) {
  rmSync(path, { force: true });
  const server = startServer(command, "store.lock");
  process.on("SIGTERM", () => server.kill());
}
await untilListening({ path });

createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
  // A read waits too, so that nobody acts on a write that a power cut could still undo.
  let isAnswerDue = false;
  const synced = new Transform({
    transform(chunk, _encoding, done) {
      if (!isAnswerDue) return done(null, chunk);
      isAnswerDue = false;
      syncLog().then(() => done(null, chunk), done);
    },
  });
  pipeline(client, connect({ path }), synced, client, () => {});
  client.on("data", () => (isAnswerDue = true));
}).listen(Number(port), host);
