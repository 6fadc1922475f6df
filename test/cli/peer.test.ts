import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { expect, test } from "@jest/globals";
import { peerUser } from "../../cli/stack/proxy/peer.js";

test.each(["127.0.0.1", "::ffff:127.0.0.1"])(
  "a connection to %s is its user's, and nobody's, not root's, once that end is closed",
  async (host) => {
    const server = createServer({ pauseOnConnect: true, allowHalfOpen: true });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const client = connect((server.address() as AddressInfo).port, host);
    const [socket] = await once(server, "connection");
    const whileOpen = await peerUser(socket);
    await once(client.destroy(), "close");
    const afterwards = await peerUser(socket);
    socket.destroy();
    server.close();
    expect([whileOpen, afterwards]).toEqual([process.getuid!(), undefined]);
  },
);
