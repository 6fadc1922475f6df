import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { eventually } from "../support/eventually.js";
import { afterTest, startProxy, startSite } from "./rig.js";

test("an allowed site gets the request as it was sent, and the page its answer", async () => {
  const site = await startSite((_request, response) =>
    response.writeHead(201, ["Set-Cookie", "a=1", "Set-Cookie", "b=2"]).end("made"),
  );
  const proxy = await startProxy();
  const headers = { cookie: "s=1", "proxy-connection": "keep-alive" };
  const answer = await proxy.post(`${site.url}/a/../b%2f?x=%zz`, "n=1", { headers });

  expect(answer).toMatchObject({ status: 201, text: "made", headers: { "set-cookie": ["a=1", "b=2"] } });
  expect(site.requests).toMatchObject([
    { method: "POST", url: "/a/../b%2f?x=%zz", body: "n=1", headers: { host: site.host, cookie: "s=1" } },
  ]);
  expect(site.requests[0].headers).not.toHaveProperty("proxy-connection");
});

test.each([
  ["Content-Length: 2\r\nServer: x\r\ncontent-length: 2", 200],
  ["Content-Length: 2, 2", 200],
  ["Content-Length: 2\r\nContent-Length: 1", 502],
])("an answer with %j gives %i, in whatever pieces it comes", async (lengths, status) => {
  const answer = `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n${lengths}\r\n\r\nok`;
  const site = await startSite(async ({ socket }) => {
    const pieces = site.requests.length === 1 ? [answer] : answer.match(/.{1,7}/gs);
    for (const piece of pieces) await new Promise((sent) => socket.write(piece, () => setTimeout(sent, 1)));
    socket.end();
  });
  const proxy = await startProxy();
  const expected = { status, ...(status === 200 && { text: "ok" }) };
  expect([await proxy.post(`${site.url}/`), await proxy.send(`${site.url}/`)]).toMatchObject([
    expected,
    expected,
  ]);
});

test("a chunked body keeps its framing, so that it cannot pass for a second request", async () => {
  const site = await startSite();
  const proxy = await startProxy();
  const body = `POST /invoices HTTP/1.1\r\nHost: ${site.host}\r\n\r\n`;
  await proxy.send(`${site.url}/`, {
    body,
    headers: { "transfer-encoding": "chunked", connection: "transfer-encoding" },
  });
  expect(site.requests).toMatchObject([{ method: "GET", body }]);
});

test("a tunnel carries bytes both ways, also after one side has finished", async () => {
  const echo = createServer({ allowHalfOpen: true }, (socket) =>
    socket.once("data", (data) => socket.once("end", () => socket.end(data))),
  );
  await once(echo.listen(0, "127.0.0.1"), "listening");
  afterTest(() => echo.close());
  const { status, socket } = await (await startProxy()).tunnel(`echo.test:${echo.address().port}`);
  expect([status, await text(socket.end("ping"))]).toEqual([200, "ping"]);
});

test("by default a server sees no connection, and the page names the host and the flag", async () => {
  const site = await startSite();
  const proxy = await startProxy({ allow: [] });
  const host = `127.0.0.1:${site.port}`;

  expect(await proxy.send(`http://${host}/`)).toMatchObject({
    status: 403,
    text: expect.stringContaining(`--allow ${host}`),
  });
  expect((await proxy.tunnel(host)).status).toBe(403);
  expect(site.connections).toBe(0);
  expect(proxy.traffic().refused).toEqual([
    { host, at: expect.any(Number), allow: [host], why: `${host} is not among the allowed hosts.` },
  ]);
});

test("adding what the refusals say opens an intranet name", async () => {
  const site = await startSite();
  const allow = [];
  for (const expected of [site.host, `127.0.0.1:${site.port}`]) {
    const proxy = await startProxy({ allow });
    await proxy.send(`${site.url}/`);
    expect(proxy.traffic().refused).toMatchObject([{ host: site.host, allow: [expected] }]);
    allow.push(expected);
  }
  expect(site.connections).toBe(0);
  expect((await (await startProxy({ allow })).send(`${site.url}/`)).text).toBe("saved");
});

test("a connection goes to the address that was checked, not to that of a second lookup", async () => {
  const site = await startSite();
  const answers = [["127.0.0.1"], ["127.0.0.2"]];
  const proxy = await startProxy({ resolve: async () => answers.shift() });
  expect((await proxy.send(`${site.url}/`)).text).toBe("saved");
  expect(answers).toHaveLength(1);
});

test("the stack's own port is refused under every name, from the moment that it is one", async () => {
  const site = await startSite();
  const own = [];
  const proxy = await startProxy({ allow: ["*", "127.0.0.0/8", "localhost"], ownPorts: () => own });
  expect((await proxy.send(`http://localhost:${site.port}/`)).status).toBe(200);
  own.push(site.port);
  for (const host of ["127.0.0.1", "localhost", "erp.test", "2130706433", "[::ffff:127.0.0.1]"]) {
    expect((await proxy.send(`http://${host}:${site.port}/`)).text).toContain("part of Deskhand");
    expect((await proxy.tunnel(`${host}:${site.port}`)).status).toBe(403);
  }
  expect([site.connections, site.requests.length]).toEqual([1, 1]);
});

test("refusals leave out Chromium's chatter and secrets, are bounded, and outlast a restart", async () => {
  const proxy = await startProxy({ allow: [], secrets: [{ name: "pin", value: "Hunter2" }] });
  for (let n = 0; n < 101; n++) await proxy.tunnel(`site${n}.test:443`);
  await proxy.tunnel("update.googleapis.com:443");
  await proxy.tunnel("Hunter2.test:443");
  await proxy.close();

  const { refused } = (await startProxy({ home: proxy.home })).traffic();
  expect(refused).toHaveLength(100);
  expect(refused.slice(-2).map(({ host }) => host)).toEqual(["site100.test:443", "{{secret:pin}}.test:443"]);
  expect(JSON.stringify(refused)).not.toMatch(/hunter2/i);
});

test("a name that does not resolve, or a server that is down, gets a page and is no refusal", async () => {
  const site = await startSite();
  site.server.close();
  const proxy = await startProxy({ allow: ["*", "127.0.0.1"] });
  expect(await proxy.send("http://nowhere.invalid/")).toMatchObject({
    status: 502,
    text: expect.stringContaining("nowhere.invalid"),
  });
  expect(await proxy.send(`${site.url}/`)).toMatchObject({
    status: 502,
    text: expect.stringContaining("ECONNREFUSED"),
  });
  expect((await proxy.tunnel(site.host)).status).toBe(502);
  expect(proxy.traffic().refused).toEqual([]);
});

test("a malformed target is turned away", async () => {
  const proxy = await startProxy();
  for (const url of ["http://a.test@b.test/", "http://a.test:0/", "http:///", "ftp://a.test/"]) {
    expect((await proxy.send(url, { headers: { host: "a.test" } })).status).toBe(400);
  }
  expect((await proxy.tunnel("a.test:99999")).status).toBe(400);
});

test("reads share a connection, and one that finds it dead is sent again", async () => {
  const site = await startSite((request, response) =>
    site.requests.length === 2 ? request.socket.destroy() : response.end("read"),
  );
  const proxy = await startProxy();
  await proxy.send(`${site.url}/`);
  expect((await proxy.send(`${site.url}/`)).text).toBe("read");
  expect([site.connections, site.requests.length]).toEqual([2, 3]);
});

test("a page that leaves ends its request at the server", async () => {
  let ended = false;
  const site = await startSite((_request, response) => response.on("close", () => (ended = true)));
  const leave = new AbortController();
  void (await startProxy()).post(`${site.url}/poll`, "", { signal: leave.signal });
  await eventually(() => expect(site.requests).toHaveLength(1));
  leave.abort();
  await eventually(() => expect(ended).toBe(true));
});
