import { once } from "node:events";
import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { createConnection, type Socket } from "node:net";
import { type Caller, connect, type Protocol } from "../sandbox-image/rpc.js";

/** Linux's flag for a descriptor that only refers to a file, without opening it. Node has no constant for it. */
const O_PATH = 0o10000000;

/**
 * Calls `use` with a short path to the socket at `path`. It fits the 107 bytes of a socket address however long `path`
 * is, and it keeps referring to that socket even if the sandbox swaps in a symlink to one of the host's.
 */
async function withSocket<T>(path: string, use: (address: string) => Promise<T>): Promise<T> {
  const handle = openSync(path, O_PATH | constants.O_NOFOLLOW);
  try {
    if (!fstatSync(handle).isSocket()) throw new Error(`${path} is not a socket.`);
    return await use(`/proc/self/fd/${handle}`);
  } finally {
    closeSync(handle);
  }
}

export function dial<P extends Protocol>(protocol: P, path: string): Caller<P> {
  return (method, input, signal) =>
    withSocket(path, (address) => connect(protocol, address)(method, input, signal));
}

export function connectTo(path: string): Promise<Socket> {
  return withSocket(path, async (address) => {
    const socket = createConnection(address);
    await once(socket, "connect");
    return socket;
  });
}

export function isListening(path: string): Promise<boolean> {
  return connectTo(path).then(
    (socket) => socket.destroy().destroyed,
    () => false,
  );
}
