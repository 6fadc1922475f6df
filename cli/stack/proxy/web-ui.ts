import { createServer, type IncomingMessage, request, type Server } from "node:http";
import { pipeline } from "node:stream";

/**
 * Any port is accepted, since a tunnel may change it. A DNS rebinding attack sends its own host name, and so is
 * refused.
 */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** The owner's browser also runs other sites' pages. They may link to the Web UI, and do nothing else with it. */
function isOwnRequest({ method, headers }: IncomingMessage): boolean {
  const { host = "", origin = `http://${host}`, "sec-fetch-site": site = "none" } = headers;
  const followsLink = method === "GET" && headers["sec-fetch-dest"] === "document";
  return (
    LOOPBACK_HOST.test(host) &&
    origin === `http://${host}` &&
    (site === "none" || site === "same-origin" || followsLink)
  );
}

/** Stands in front of Temporal's Web UI, which in the development server answers the pages of every site. */
export function createWebUiProxy(port: number): Server {
  return createServer((incoming, response) => {
    if (!isOwnRequest(incoming)) {
      response
        .writeHead(403)
        .end("Temporal's Web UI answers only its own pages, at 127.0.0.1 or localhost.\n");
      return;
    }
    const { method, url: path, headers } = incoming;
    const outgoing = request({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
    });
    incoming.pipe(outgoing).on("error", () => response.destroy());
    response.on("close", () => outgoing.destroy());
  });
}
