import { once } from "node:events";
import { connect, createServer } from "node:http2";

/** A relay on loopback in front of a gRPC server, which counts the calls of each method that pass through it. */
export async function countGrpcCalls(address: string) {
  const counts: Record<string, number> = {};
  const upstream = connect(`http://${address}`).on("error", () => {});
  const server = createServer().on("stream", (incoming, headers) => {
    const method = headers[":path"]!.split("/").at(-1)!;
    counts[method] = (counts[method] ?? 0) + 1;
    const outgoing = upstream.request(headers);
    let trailers = {};
    outgoing.on("trailers", (received) => (trailers = received));
    outgoing.on("response", (response) => {
      if (incoming.destroyed) return;
      // An error comes as headers alone.
      if ("grpc-status" in response) return incoming.respond(response, { endStream: true });
      incoming.respond(response, { waitForTrailers: true });
      outgoing.pipe(incoming.on("wantTrailers", () => incoming.sendTrailers(trailers)));
    });
    incoming.on("close", () => outgoing.destroy()).on("error", () => {});
    incoming.pipe(outgoing.on("error", () => incoming.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${server.address().port}`,
    count: (method: string) => counts[method] ?? 0,
    close() {
      upstream.destroy();
      server.close();
    },
  };
}
