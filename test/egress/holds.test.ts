import { once } from "node:events";
import { text } from "node:stream/consumers";
import { describe, expect, jest, test } from "@jest/globals";
import { eventually } from "../support/eventually.js";
import { afterTest, multipart, startProxy, startSite } from "./rig.js";

async function start(options = {}, answer) {
  const site = await startSite(answer);
  const proxy = await startProxy({ hold: ["POST erp.test/invoices*"], ...options });
  return { site, proxy, url: `${site.url}/invoices` };
}

/** Has a request held and its page give up. */
async function abandon({ proxy, site, url }, body, options) {
  const leave = new AbortController();
  const answer = proxy.post(url, body, { ...options, signal: leave.signal });
  const [request] = await proxy.held();
  leave.abort();
  await answer;
  // The proxy has seen the first connection end once it has answered on a later one.
  await proxy.send(`${site.url}/`, { headers: { host: "elsewhere.test" } });
  return request;
}

test("one approval lets one request through, and the same request then waits again with a warning", async () => {
  const { site, proxy, url } = await start();
  const answer = proxy.post(url);
  const [first] = await proxy.held();
  expect(first).toMatchObject({ method: "POST", url, fields: [{ name: "number", value: "A-17" }] });
  expect(site.connections).toBe(0);

  const fates = await Promise.all([proxy.decide(first.id, true), proxy.decide(first.id, true)]);
  expect(fates).toEqual([
    { fate: "answered", status: 200 },
    { fate: "answered", status: 200 },
  ]);
  expect((await answer).text).toBe("saved");

  void proxy.post(url);
  const [second] = await proxy.held(2);
  expect(second.fields[0]).toMatchObject({ name: "(warning)" });
  expect(await proxy.decide(first.id, false)).toEqual(fates[0]);
  expect(proxy.traffic().held).toEqual([second]);
  expect(site.requests).toMatchObject([{ method: "POST", url: "/invoices", body: "number=A-17" }]);
});

test("a denial gives the page a 403 that it can read, and cannot be turned into an approval", async () => {
  const { site, proxy, url } = await start();
  const answer = proxy.post(url, "n=1", { headers: { origin: "http://app.test" } });
  const [{ id }] = await proxy.held();
  expect(await proxy.decide(id, false)).toEqual({ fate: "denied" });
  expect(await proxy.decide(id, true)).toEqual({ fate: "denied" });
  expect(await answer).toMatchObject({
    status: 403,
    text: expect.stringContaining("A person denied"),
    headers: { "access-control-allow-origin": "http://app.test" },
  });
  await expect(proxy.decide("another", true)).rejects.toThrow("No request another");
  expect(site.connections).toBe(0);
});

test("an impatient page asks a person once, and only its last try is sent", async () => {
  const { site, proxy, url } = await start();
  const answers = [];
  for (const count of [1, 2, 3]) {
    answers.push(proxy.post(url));
    expect(await proxy.held(count)).toHaveLength(1);
  }
  await proxy.decide(proxy.traffic().held[0].id, true);
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([409, 409, 200]);
  expect(site.requests).toHaveLength(1);
});

test("a request whose page has left is not sent, and its approval passes to one identical resend", async () => {
  const rig = await start();
  const { site, proxy, url } = rig;
  const { id } = await abandon(rig, "n=1");
  expect(await proxy.decide(id, true)).toEqual({ fate: "abandoned" });

  void proxy.post(url, "n=2");
  void proxy.post(`${url}?copy`, "n=1");
  void proxy.post(url, "n=1", { headers: { "x-http-method-override": "DELETE" } });
  void proxy.post(url, "n=1", { headers: { "content-type": "text/plain" } });
  expect(await proxy.held(5)).toHaveLength(4);
  expect(site.connections).toBe(0);

  const resends = [proxy.post(url, "n=1"), proxy.post(url, "n=1")];
  expect((await Promise.race(resends)).text).toBe("saved");
  expect(await proxy.held(6)).toHaveLength(5);
  expect(site.requests).toMatchObject([{ body: "n=1" }]);
  expect(await proxy.decide(id, true)).toEqual({ fate: "abandoned" });
});

test("a multipart resend is identical whatever its boundary, but not with another file", async () => {
  const rig = await start();
  const upload = (boundary, content) => multipart(boundary, [['name="scan"; filename="a.pdf"', content]]);
  await rig.proxy.decide((await abandon(rig, ...upload("----One", "%PDF-1"))).id, true);

  void rig.proxy.post(rig.url, ...upload("----Two", "%PDF-2"));
  await rig.proxy.held(2);
  expect((await rig.proxy.post(rig.url, ...upload("----Three", "%PDF-1"))).text).toBe("saved");
  expect(rig.site.requests).toMatchObject([{ body: upload("----Three", "%PDF-1")[0] }]);
});

test("a connection that dies after the request was sent is unknown, and the resend waits", async () => {
  const { site, proxy, url } = await start({}, (request) => request.socket.destroy());
  const answer = proxy.post(url);
  expect(await proxy.decide((await proxy.held())[0].id, true)).toEqual({ fate: "unknown" });
  expect(await answer).toMatchObject({
    status: 502,
    text: expect.stringContaining("may have been carried out"),
  });
  void proxy.post(url);
  expect(await proxy.held(2)).toHaveLength(1);
  expect(site.requests).toHaveLength(1);
});

test("a server that takes over a minute is unknown to the person, and the page still gets its answer", async () => {
  const arrived = [];
  const { proxy, site, url } = await start({}, (_request, response) => arrived.push(response));
  const answer = proxy.post(url);
  const [{ id }] = await proxy.held();
  jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate"] });
  afterTest(() => jest.useRealTimers());
  const fate = proxy.decide(id, true);
  await eventually(() => expect(site.requests).toHaveLength(1));
  jest.advanceTimersByTime(60_000);
  expect(await fate).toEqual({ fate: "unknown" });
  arrived[0].end("late");
  expect((await answer).text).toBe("late");
});

test("an approval is not used up by a server that is down", async () => {
  const { site, proxy, url } = await start();
  site.server.close();
  const answer = proxy.post(url);
  expect(await proxy.decide((await proxy.held())[0].id, true)).toEqual({ fate: "abandoned" });
  expect((await answer).text).toContain("Nothing was sent");
  await once(site.server.listen(site.port, "127.0.0.1"), "listening");
  expect((await proxy.post(url)).text).toBe("saved");
});

test("past 20 held requests or 64 MB a request is turned away at once", async () => {
  const { site, proxy, url } = await start();
  expect((await proxy.post(url, Buffer.alloc(64 * 1024 * 1024 + 1))).status).toBe(413);
  for (let n = 0; n < 20; n++) void proxy.post(url, `n=${n}`);
  await proxy.held(20);
  expect((await proxy.post(url, "n=20")).status).toBe(429);
  expect(site.connections).toBe(0);
});

describe("a rule", () => {
  const json = { headers: { "content-type": "application/json" } };
  const header = (name, value) => ({ headers: { [name]: value } });

  test.each([
    ["POST erp.test/invoices*", "ERP.test.:PORT/INVOICES/7"],
    ["POST erp.test/invoices*", "erp.test:PORT//x/..%2f%69nvoices;v=1"],
    ["POST erp.test/invoices*", "alias.test:PORT/invoices"],
    ["POST erp.test/invoices*", "0x7f.1:PORT/invoices"],
    ["POST *.erp.test/invoices*", "127.0.0.1:PORT/invoices"],
    ["POST localhost:PORT/invoices", "127.0.0.1:PORT/invoices/?x=1"],
    ["POST 127.0.0.1:PORT/invoices", "erp.test:PORT/invoices"],
    ["POST erp.test/invoices*", "erp.test:PORT/x", "", header("x-original-url", "/invoices")],
    ["POST erp.test/invoices*", "erp.test:PORT/invoices?_method=post", "", { method: "GET" }],
    ["POST erp.test/app?do=save*", "erp.test:PORT/app?id=1&%64o=SaveAll"],
    ["DELETE erp.test/*", "erp.test:PORT/x", "", header("X-HTTP-Method-Override", "delete")],
    ["DELETE erp.test/*", "erp.test:PORT/x", "a=1&%5Fmethod=DELETE"],
    ["DELETE erp.test/*", "erp.test:PORT/x", '{"\\u005fmethod":"DELETE"}', json],
    ["DELETE erp.test/*", "erp.test:PORT/x", ...multipart("b", [['name="_method"', "DELETE"]])],
    ["DELETE erp.test/*", "erp.test:PORT/x", "packed", header("content-encoding", "gzip")],
    ["GET erp.test/delete*", "erp.test:PORT/delete/7", "", { method: "HEAD" }],
    ["erp.test", "erp.test:PORT/x", "", { method: "PUT" }],
    ["writes", "other.test:PORT/x", "", { method: "PATCH" }],
    ["writes", "other.test:PORT/x", "", { method: "GET", ...header("x-http-method", "PUT") }],
  ])("%s holds %s %j %j", async (rule, target, body = "", options = {}) => {
    const site = await startSite();
    const proxy = await startProxy({ hold: rule === "writes" ? rule : [rule.replace("PORT", site.port)] });
    const answer = proxy.post(`http://${target.replace("PORT", site.port)}`, body, options);
    expect(await Promise.race([answer, proxy.held()])).toHaveLength(1);
    expect(site.connections).toBe(0);
  });

  test.each([
    ["POST erp.test/invoices*", "/login", "POST"],
    ["POST erp.test/invoices*", "/invoices", "GET"],
    ["POST erp.test/invoices*", "/invoices/7", "PUT"],
    ["POST erp.test/app?do=save", "/app?do=search", "POST"],
    ["POST erp.test:1/*", "/invoices", "POST"],
    ["writes", "/invoices", "OPTIONS"],
  ])("%s passes %s %s", async (rule, path, method) => {
    const { site, proxy } = await start({ hold: [rule] });
    await Promise.race([proxy.post(site.url + path, "n=1", { method }), proxy.held()]);
    expect(site.requests).toMatchObject([{ method, url: path, body: "n=1" }]);
  });

  test("holds the second hop of a redirect", async () => {
    const { site, proxy } = await start({}, (_request, response) =>
      response.writeHead(307, { location: "/invoices" }).end(),
    );
    const { headers } = await proxy.post(`${site.url}/go`);
    void proxy.post(site.url + headers.location);
    expect(await proxy.held()).toMatchObject([{ url: `${site.url}/invoices` }]);
    expect(site.requests).toMatchObject([{ url: "/go" }]);
  });

  test("keeps WebSockets, other protocols and another site's Host header from its host", async () => {
    const { site, proxy, url } = await start();
    const upgrade = { headers: { connection: "upgrade", upgrade: "websocket" } };
    expect((await proxy.send(url, upgrade)).status).toBe(403);
    expect((await proxy.send(`https://${site.host}/ws`, upgrade)).status).toBe(403);
    const { socket } = await proxy.tunnel(site.host);
    expect(await text(socket.end(`POST /invoices HTTP/1.1\r\nHost: ${site.host}\r\n\r\n`))).toContain("403");
    for (const target of [url, `https://${site.host}/invoices`]) {
      expect((await proxy.post(target, "", header("host", `other.test:${site.port}`))).status).toBe(421);
    }
    expect(site.connections).toBe(0);
    expect(proxy.traffic()).toMatchObject({ held: [], refused: [{ host: site.host, allow: [] }] });
  });

  test("shows a URL without its default port, however the host was spelt", async () => {
    const proxy = await startProxy({ hold: ["POST erp.test:443/invoices"] });
    void proxy.post("https://ERP.test.:443/invoices", "", header("host", "erp.test"));
    expect(await proxy.held()).toMatchObject([{ url: "https://erp.test/invoices" }]);
  });
});
