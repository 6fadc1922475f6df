import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import tls from "node:tls";
import { afterEach, expect } from "@jest/globals";
import { startEgress } from "../../sandbox/egress/egress.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

/** Waits until a request is held. */
export const firstHeld = (traffic) =>
  eventually(async () => {
    const { held } = await traffic();
    expect(held).not.toEqual([]);
    return held[0];
  });

/** Knows only names under .test, all on loopback, so that no test can reach another machine. */
export async function resolve(name) {
  if (!name.endsWith(".test")) throw new Error(`${name} is unknown`);
  return ["127.0.0.1"];
}

/** A self-signed certificate for erp.test. */
export function siteCertificate() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(tempFolder(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=erp.test";
  const names = ["-addext", "subjectAltName=DNS:erp.test"];
  execFileSync("openssl", [...request.split(" "), ...names, "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { key: readFileSync(key), cert: readFileSync(cert), file: cert };
}

/** A server on loopback that records what reaches it. */
export async function startSite(answer = (_request, response) => response.end("saved"), certificate) {
  const server = certificate ? https.createServer(certificate) : http.createServer();
  const site = { server, port: 0, host: "", url: "", connections: 0, requests: [] };
  server.on("connection", () => site.connections++);
  server.on("request", (request, response) => {
    void buffer(request).then((bytes) => {
      site.requests.push({
        method: request.method,
        url: request.url,
        headers: request.headers,
        body: bytes.toString(),
      });
      answer(request, response);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  site.port = server.address().port;
  site.host = `erp.test:${site.port}`;
  site.url = `${certificate ? "https" : "http"}://${site.host}`;
  return site;
}

/** Speaks to a proxy's socket. */
export function clientOf(socketPath) {
  async function tunnel(authority) {
    const request = http.request({ socketPath, method: "CONNECT", path: authority }).end();
    const [response, socket] = await once(request, "connect");
    socket.on("error", () => {});
    afterTest(() => socket.destroy());
    return { status: response.statusCode, socket };
  }

  /** The URL goes out as it is spelt. */
  async function send(url, { method = "GET", headers = {}, body, signal } = {}) {
    const [, scheme, host, path] = /^(\w+):\/\/([^/]*)(.*)$/.exec(url);
    let way = { socketPath, path: url, agent: false };
    if (scheme === "https") {
      const { socket } = await tunnel(host);
      way = { path, createConnection: () => tls.connect({ socket, rejectUnauthorized: false }) };
    }
    const length =
      body === undefined || "transfer-encoding" in headers
        ? {}
        : { "content-length": Buffer.byteLength(body) };
    const request = http.request({ ...way, method, signal, headers: { host, ...length, ...headers } });
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  /** Posts a form. A request that is cut off resolves to its error. */
  function post(url, body = "number=A-17", { headers, ...rest } = {}) {
    const form = { "content-type": "application/x-www-form-urlencoded", ...headers };
    return send(url, { method: "POST", body, headers: form, ...rest }).catch((error) => error);
  }

  return { tunnel, send, post };
}

export async function startProxy({ home = tempFolder(), ...options } = {}) {
  const socket = join(home, "proxy.sock");
  const holds = new EventEmitter();
  let heldSoFar = 0;
  const egress = await startEgress({
    socket,
    state: join(home, "state"),
    allow: ["*.test", "127.0.0.1"],
    hold: [],
    ownPorts: () => [],
    secrets: [],
    resolve,
    onHeld: () => holds.emit("held", ++heldSoFar),
    ...options,
  });
  afterTest(() => egress.close());
  /** Waits until `count` requests have been held in all, and returns those that are undecided. */
  async function held(count = 1) {
    while (heldSoFar < count) await once(holds, "held");
    return egress.traffic().held;
  }
  return { ...egress, ...clientOf(socket), home, socket, held };
}

export function multipart(boundary, parts) {
  const body = parts.map(
    ([head, content]) => `--${boundary}\r\nContent-Disposition: form-data; ${head}\r\n\r\n${content}\r\n`,
  );
  return [
    `${body.join("")}--${boundary}--\r\n`,
    { headers: { "content-type": `multipart/form-data; boundary=${boundary}` } },
  ];
}
