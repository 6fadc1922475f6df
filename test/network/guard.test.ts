// The guard behind tinyproxy. Only the proxy knows the company's names, unless a test gives the guard a resolver.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, expect, test } from "@jest/globals";
import { destinationOf } from "../../sandbox/egress/allowlist.js";
import { readProxies } from "../../settings/proxies.js";
import { afterTest, startProxy, startSite } from "../egress/rig.js";
import { startTinyproxy, TOKEN } from "./company.js";

const tinyproxy = await startTinyproxy();
afterAll(tinyproxy.close);

const noResolver = () => Promise.reject(new Error("no resolver answers"));

function startGuard(options = {}, env = {}) {
  const proxies = readProxies({ HTTP_PROXY: tinyproxy.url, ...env });
  return startProxy({ allow: ["*.corp.test"], resolve: noResolver, proxies: () => proxies, ...options });
}

test("plain HTTP goes through the proxy, and the site does not get the proxy's password", async () => {
  const { port, requests } = await startSite();
  const { send } = await startGuard();
  const url = `http://erp.corp.test:${port}/invoices?q=1`;
  expect(await send(url)).toMatchObject({ status: 200, text: "saved" });
  expect(tinyproxy.requests()).toContain(`GET ${url}`);
  expect(requests).toMatchObject([{ url: "/invoices?q=1", headers: { host: `erp.corp.test:${port}` } }]);
  expect(JSON.stringify(requests)).not.toContain(TOKEN);
});

test("a tunnel carries another protocol, whose server speaks first", async () => {
  const server = createServer((socket) =>
    socket.once("data", (said) => socket.end(said)).write("RFB 003.008\n"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const guard = await startGuard();
  const authority = `wiki.corp.test:${server.address().port}`;
  const client = connect(guard.socket);
  client.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n\r\nhello`);
  expect(await text(client)).toBe("HTTP/1.1 200 OK\r\n\r\nRFB 003.008\nhello");
  expect(tinyproxy.requests()).toContain(`CONNECT ${authority}`);
});

test("the proxy hears nothing of a host that is not allowed, of this machine, or of one in NO_PROXY", async () => {
  const { port } = await startSite();
  const resolve = async () => ["127.0.0.1"];
  const { send, tunnel } = await startGuard(
    { allow: ["wiki.corp.test", "127.0.0.1"], resolve },
    { no_proxy: "wiki.corp.test" },
  );
  const before = tinyproxy.requests();
  expect((await send(`http://erp.corp.test:${port}/`)).status).toBe(403);
  expect((await tunnel(`erp.corp.test:${port}`)).status).toBe(403);
  expect((await tunnel(`127.0.0.1:${tinyproxy.port}`)).status).toBe(403);
  for (const host of ["127.0.0.1", "wiki.corp.test"])
    expect((await send(`http://${host}:${port}/`)).text).toBe("saved");
  expect(tinyproxy.requests()).toEqual(before);
});

test("a write is held, also under another name that may lead to the same server, and is sent once", async () => {
  const { port, requests } = await startSite();
  const guard = await startGuard({ hold: ["POST erp.corp.test/invoices"] });
  const answers = [];
  for (const name of ["erp", "wiki"]) {
    const answer = guard.post(`http://${name}.corp.test:${port}/invoices`);
    const [{ id }] = await guard.held(answers.length + 1);
    await guard.decide(id, name === "erp");
    answers.push((await answer).status);
  }
  expect(answers).toEqual([200, 403]);
  expect(requests).toMatchObject([{ method: "POST", body: "number=A-17" }]);
});

test.each(["http", "https"])(
  "an approved write over %s that the proxy turns away counts as not sent",
  async (scheme) => {
    // Tinyproxy hangs up on a body that it has not read, which may overtake its answer.
    const refusing = await startSite((_request, response) => response.writeHead(407).end());
    const env = { HTTP_PROXY: `127.0.0.1:${refusing.port}`, HTTPS_PROXY: tinyproxy.origin };
    const guard = await startGuard({ hold: "writes" }, env);
    const answer = guard.post(`${scheme}://erp.corp.test:8009/invoices`);
    const [{ id }] = await guard.held();
    expect(await guard.decide(id, true)).toEqual({ fate: "abandoned" });
    expect(await answer).toMatchObject({
      status: 502,
      text: expect.stringMatching(/407.*password.*Nothing was sent/),
    });
  },
);

test("the task is told why the proxy refused a tunnel, and a new password counts at once", async () => {
  const { port } = await startSite();
  let HTTPS_PROXY = tinyproxy.origin.replace("//", "//clerk:expired@");
  const guard = await startGuard({ proxies: () => readProxies({ HTTPS_PROXY }) });
  expect((await guard.tunnel(`erp.corp.test:${port}`)).status).toBe(502);
  const [{ why }] = guard.traffic().refused;
  expect(why).toMatch(/the proxy at http:\/\/127.0.0.1:\d+ answered 40[17], .* password/);
  HTTPS_PROXY = tinyproxy.url;
  expect((await guard.tunnel(`erp.corp.test:${port}`)).status).toBe(200);
});

test("a proxy's error page that quotes the request does not bring its password to the desktop", async () => {
  const quoting = await startSite((request, response) => {
    const said = request.headers["proxy-authorization"];
    response.writeHead(503);
    for (const character of `${said} ${encodeURIComponent(said)}.`) response.write(character);
    response.end();
  });
  const { send } = await startGuard({}, { HTTP_PROXY: `clerk:a~~~%3F%3F%3Fb@127.0.0.1:${quoting.port}` });
  expect((await send("http://erp.corp.test/")).text).toMatch(/^Basic \*+=* Basic%20\*+(%3D)*\.$/);
});

test.each([
  ["erp.test", [], { addresses: [] }],
  ["*.test", [], { addresses: [] }],
  ["*", ["93.184.216.34"], { addresses: ["93.184.216.34"] }],
  ["*", [], { allow: ["erp.test"], why: expect.stringContaining("may be private") }],
  ["erp.test", ["10.0.0.5"], { allow: ["10.0.0.5:443"] }],
])("behind a proxy, allowing %s a name that resolves to %j gives %j", async (entry, addresses, verdict) => {
  const proxies = readProxies({ HTTPS_PROXY: "proxy.test:3128" });
  const list = { allow: [entry], ownPorts: () => [], resolve: async () => addresses, proxies };
  expect(await destinationOf(list, { host: "erp.test", port: 443 })).toMatchObject(verdict);
});

test("a proxy on this machine is not asked for a port of Deskhand's own, whatever the name", async () => {
  const proxies = readProxies({ HTTPS_PROXY: "localhost:3128" });
  const list = { allow: ["erp.test"], ownPorts: () => [7233], resolve: async () => [], proxies };
  expect(await destinationOf(list, { host: "erp.test", port: 7233 })).toMatchObject({ allow: [] });
});
