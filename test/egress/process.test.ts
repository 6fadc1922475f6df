import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { beforeAll, expect, test } from "@jest/globals";
import { build } from "esbuild";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { afterTest, clientOf, firstHeld, siteCertificate, startSite } from "./rig.js";

const bundle = join(tempFolder(), "child.mjs");
beforeAll(() =>
  build({
    entryPoints: [join(import.meta.dirname, "child.ts")],
    outfile: bundle,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  }),
);

async function startProcess({ home = tempFolder(), trusting, hold = "writes" } = {}) {
  const socket = join(home, "proxy.sock");
  const options = { socket, state: join(home, "state"), allow: ["*", "127.0.0.1"], hold };
  const env = trusting ? { NODE_EXTRA_CA_CERTS: trusting.file } : {};
  const child = fork(bundle, [JSON.stringify(options)], { env, execArgv: [] });
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL") && exited;
  afterTest(kill);
  const [{ trustedKey }] = await once(child, "message");

  async function ask(...call) {
    child.send(call);
    return (await once(child, "message"))[0];
  }
  return {
    ...clientOf(socket),
    socket,
    trustedKey,
    ask,
    held: () => firstHeld(() => ask("traffic")),
    async killAndRestart() {
      await kill();
      return startProcess({ home, trusting, hold });
    },
  };
}

test("a request that waited when the proxy was killed is as one whose page has left", async () => {
  const site = await startSite();
  const first = await startProcess();
  void first.post(`${site.url}/invoices`);
  const { id, url } = await first.held();

  const second = await first.killAndRestart();
  expect(second.trustedKey).toBe(first.trustedKey);
  expect(await second.held()).toMatchObject({ id, url, fields: [{ name: "(not shown)" }] });
  expect(await second.ask("decide", id, true)).toEqual({ fate: "abandoned" });
  expect(site.connections).toBe(0);

  const third = await second.killAndRestart();
  expect((await third.post(url)).text).toBe("saved");
  expect(await third.ask("decide", id, true)).toEqual({ fate: "abandoned" });
  expect(site.requests).toHaveLength(1);
});

test("a server whose certificate is not trusted, or not its own, gets no request", async () => {
  const certificate = siteCertificate();
  const site = await startSite(undefined, certificate);
  const wary = await startProcess();
  const answer = wary.post(`${site.url}/invoices`);
  expect(await wary.ask("decide", (await wary.held()).id, true)).toEqual({ fate: "abandoned" });
  expect(await answer).toMatchObject({
    status: 502,
    text: expect.stringContaining("self-signed certificate"),
  });

  const trusting = await startProcess({ trusting: certificate });
  expect((await trusting.send(`https://other.test:${site.port}/`)).text).toContain("does not match");
  expect(site.requests).toEqual([]);
  expect((await trusting.send(`${site.url}/`)).text).toBe("saved");
});

/** It reads each answer to its end and has no icon, so that each request reuses the last one's connection. */
const PAGE = `<link rel="icon" href="data:,"><script type="module">
  const status = (...request) => fetch(...request).then((answer) => answer.text().then(() => answer.status), String);
  await new Promise((done) => (new WebSocket("wss://" + location.host).onclose = done));
  const body = new FormData();
  body.set("number", "A-17");
  body.set("scan", new File(["%PDF"], "a.pdf", { type: "application/pdf" }));
  for (const path of ["/approved", "/cut-off"]) await status("/report?" + (await status(path, { method: "POST", body })));
</script>`;

test("Chromium's HTTPS writes wait for a person, its own resend after the proxy's death included", async () => {
  const certificate = siteCertificate();
  const site = await startSite((request, response) => {
    if (request.url !== "/cut-off") response.setHeader("content-type", "text/html").end(PAGE);
  }, certificate);
  const seen = () => site.requests.map(({ url }) => url);
  const first = await startProcess({ trusting: certificate });
  let current = Promise.resolve(first);
  const bridge = createServer((client) => {
    client.on("error", () => {});
    void current.then(({ socket }) => pipeline(client, connect(socket), client, () => {}));
  });
  await once(bridge.listen(0, "127.0.0.1"), "listening");
  afterTest(() => bridge.close());
  startChromium(`${site.url}/`, bridge.address().port, first.trustedKey);

  const approved = await first.held();
  expect(approved).toMatchObject({ method: "POST", url: `${site.url}/approved` });
  expect(approved.fields).toEqual([
    { name: "number", value: "A-17" },
    { name: "scan", value: "a.pdf (application/pdf, 4 bytes, contents not shown)" },
  ]);
  expect(seen()).toEqual(["/"]);
  expect(await first.ask("decide", approved.id, true)).toEqual({ fate: "answered", status: 200 });

  const cutOff = await first.held();
  void first.ask("decide", cutOff.id, true);
  await eventually(() => expect(seen()).toContain("/cut-off"));
  current = first.killAndRestart();
  const second = await current;
  expect(await second.ask("decide", cutOff.id, true)).toEqual({ fate: "unknown" });

  const resend = await second.held();
  expect(resend).toMatchObject({ url: cutOff.url, fields: [{ name: "(warning)" }, ...cutOff.fields] });
  await second.ask("decide", resend.id, false);
  await eventually(() => expect(seen()).toHaveLength(5));
  expect(seen()).toEqual(["/", "/approved", "/report?200", "/cut-off", "/report?403"]);
  expect(await second.ask("traffic")).toMatchObject({
    held: [],
    refused: [{ host: site.host, why: expect.stringContaining("WebSocket") }],
  });
});

function startChromium(url, proxyPort, trustedKey) {
  const home = tempFolder();
  const flags = [
    "--headless --no-sandbox --disable-gpu --no-first-run --disable-quic --remote-debugging-pipe",
    `--user-data-dir=${home} --ignore-certificate-errors-spki-list=${trustedKey}`,
    `--proxy-server=http://127.0.0.1:${proxyPort} --proxy-bypass-list=<-loopback>`,
  ].flatMap((line) => line.split(" "));
  const noLookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  // The pipes keep it open, and end it should the test die.
  const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
  const env = { HOME: home, TMPDIR: home };
  const browser = spawn("/usr/lib/chromium/chromium", [...flags, noLookups, url], {
    stdio,
    env,
    detached: true,
  });
  const exited = once(browser, "exit");
  afterTest(() => process.kill(-browser.pid, "SIGKILL") && exited);
}
