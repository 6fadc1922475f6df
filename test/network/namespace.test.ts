// Deskhand in a network namespace with no route and no resolver, where tinyproxy is the only way to anything.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { json } from "node:stream/consumers";
import { afterAll, expect, test } from "@jest/globals";
import { Client, Connection } from "@temporalio/client";
import { closeDesktops } from "../../cli/stack/desktops.js";
import { connect } from "../../client/index.js";
import { startDemo } from "../../demo/demo.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import { readAuthorities } from "../../settings/authorities.js";
import { openBucket } from "../../store/bucket.js";
import { CLI, processesOf } from "../cli/cli.js";
import { createRig } from "../sandbox/rig.js";
import { eventually } from "../support/eventually.js";
import { objectsIn } from "../support/objects.js";
import { environmentFor, tempFolder, testServices } from "../support/services.js";
import { behindTls, makeAuthority, startTinyproxy, TOKEN } from "./company.js";

/** `npm run test:network` enters the whole table. `npm test` has time only for the row that the model teaches. */
const JOB = process.env.WHOLE_TABLE
  ? {
      flags: [],
      summary: "5 succeeded, 1 failed",
      numbers: ["A-0017", "A-0018", "A-0019", "A-0021", "A-0022"],
    }
  : { flags: ["--limit", "1"], summary: "1 succeeded", numbers: ["A-0017"] };

const [home, folder] = [tempFolder(), tempFolder()];
const authority = makeAuthority();
const notices = [];
const [services, demo, tinyproxy, webhook] = await Promise.all([
  testServices(),
  startDemo(),
  startTinyproxy(),
  serveOnLoopback((request, response) => {
    if (request.method !== "POST") return void response.end("<p>Welcome</p>");
    void json(request).then((notice) => response.end(String(notices.push(notice))));
  }),
]);
const [api, erp, hooks, store] = await Promise.all(
  Object.entries({
    api: demo.api.baseUrl,
    erp: demo.app.url,
    hooks: webhook.url,
    store: services.store.endpoint,
  }).map(([name, url]) => behindTls(name, url, authority)),
);

const wayOut = createServer({ allowHalfOpen: true }, (client) =>
  pipeline(
    client,
    dial({ host: "127.0.0.1", port: tinyproxy.port, allowHalfOpen: true, noDelay: true }),
    client,
    () => {},
  ),
);
await once(wayOut.listen(join(folder, "out.sock")).unref(), "listening");

const env = {
  ...environmentFor(services),
  DESKHAND_HOME: home,
  DESKHAND_SECRETS: join(folder, "secrets.json"),
  TEMPORAL_ADDRESS: services.temporal.address.replace("127.0.0.1", "temporal.corp.test"),
  AWS_ENDPOINT_URL: store.url,
  ANTHROPIC_BASE_URL: api.url,
  ANTHROPIC_API_KEY: demo.api.apiKey,
  HTTPS_PROXY: tinyproxy.url,
  NODE_EXTRA_CA_CERTS: authority.file,
};
const atErp = (value: object) =>
  JSON.stringify(value).replaceAll(demo.app.url, erp.url).replaceAll(demo.app.host, erp.host);
writeFileSync(env.DESKHAND_SECRETS, atErp(demo.secrets), { mode: 0o600 });

function inside(args: string[], more = {}) {
  const bridge = [join(import.meta.dirname, "inside.js"), String(tinyproxy.port), join(folder, "out.sock")];
  const command = ["--unshare-net", "--dev-bind", "/", "/", process.execPath, ...bridge, CLI, ...args];
  const child = spawn("bwrap", command, { env: { ...env, ...more } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
  return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
}

async function doctor(more = {}) {
  const { stdout, stderr } = await inside(["doctor", "--json", "--url", `${hooks.url}/token`], more).ended;
  expect(stdout + stderr).not.toMatch(/s3cret|wrong-one|\/token/);
  const findings = JSON.parse(stdout).findings;
  return Object.fromEntries(
    findings.map(({ subject, verdict, detail }) => [subject, `${verdict}: ${detail}`]),
  );
}

const deskhand = await connect({ services, catalog: { provider: "anthropic", custom: {} } });
afterAll(async () => {
  await closeDesktops(home);
  tinyproxy.close();
  await Promise.all([deskhand.close(), demo.close(), webhook.close()]);
});

test("the demo's job runs over HTTPS under a company's authority, and the proxy's password is nowhere", async () => {
  const worker = inside(["worker"]);
  const id = `test-${randomUUID().slice(0, 8)}`;
  const [file, asked] = [join(folder, "task.json"), []];
  writeFileSync(file, atErp({ ...demo.task, notify: `${hooks.url}/token` }));
  let ofDesktop = "";
  try {
    const started = await inside(["batch", file, demo.table, "--detach", "--id", id, ...JOB.flags]).ended;
    expect(started).toMatchObject({ code: 0 });
    const batch = deskhand.batch(id);
    let status = await batch.wait({ pending: true });
    for (; status.pending; status = await batch.wait({ pending: true })) {
      asked.push([status.pending.kind, demo.app.entered().length]);
      if (status.pending.kind === "routine") ofDesktop = desktopsTraces();
      const request = status.pending.id;
      await batch.approve(request);
      await eventually(async () => expect((await batch.status()).pending?.id).not.toBe(request));
    }
    expect(status.summary).toContain(JOB.summary);
    await eventually(() => expect(notices.at(-1)).toMatchObject({ id, summary: status.summary }));
  } finally {
    worker.child.stdin.end();
  }

  expect(asked).toEqual([
    ["approval", 0],
    ["routine", 0],
  ]);
  expect(demo.app.entered().map(({ number }) => number)).toEqual(JOB.numbers);
  const reached = [api, erp, hooks, store].map(({ host }) => host).concat(env.TEMPORAL_ADDRESS);
  expect(new Set(tinyproxy.requests())).toEqual(new Set(reached.map((host) => `CONNECT ${host}`)));

  expect(ofDesktop).toContain("executor.mjs");
  const stored = await records();
  expect(stored.join()).toContain("workflowExecutionStartedEventAttributes");
  const traces = [ofDesktop, (await worker.ended).stderr, JSON.stringify(notices), ...stored];
  expect(traces.filter((text) => text.includes("s3cret") || text.includes(TOKEN))).toEqual([]);
});

/** The arguments and variables of the guard and of the desktop's processes, and the names of files with the password. */
function desktopsTraces(): string {
  const processes = processesOf(join(home, "sandboxes")).flatMap((pid) =>
    ["cmdline", "environ"].map((name) => spawnSync("cat", [`/proc/${pid}/${name}`]).stdout),
  );
  const files = spawnSync("grep", ["-rohaF", "-D", "skip", "-e", "s3cret", "-e", TOKEN, home]).stdout;
  return [...processes, files].join();
}

/** All that the store has, and the histories of the batch and its rows. */
async function records(): Promise<string[]> {
  const bucket = openBucket(services.store);
  const connection = await Connection.connect({ address: services.temporal.address });
  const texts = (await objectsIn(bucket)).map(([, text]) => text);
  const decoded = (_, value) =>
    value?.metadata ? Buffer.from(value.data ?? "", "base64").toString() : value;
  const query = `TaskQueue = "${services.queue}"`;
  for await (const { history } of new Client({ connection }).workflow.list({ query }).intoHistories())
    texts.push(JSON.stringify(history, decoded));
  bucket.close();
  await connection.close();
  return texts;
}

test("the browser trusts the company's authority on a host without a rule, and still checks names", async () => {
  const rig = createRig({ authorities: readAuthorities(env) });
  try {
    const { sandbox } = await rig.start("trusting", { allow: ["localhost", "127.0.0.1"] });
    expect(await sandbox.fetch(`https://localhost:${hooks.port}/`)).toMatchObject({ status: 200 });
    await expect(sandbox.fetch(`https://127.0.0.1:${hooks.port}/`)).rejects.toThrow(
      "ERR_CERT_COMMON_NAME_INVALID",
    );
  } finally {
    await rig.closeAll();
  }
});

test("doctor tries the proxy, the API, the store and a notify URL's server", async () => {
  const through = `answers, through ${tinyproxy.origin}`;
  expect(await doctor()).toMatchObject({
    proxy: `ok: ${tinyproxy.origin} answers. Plain HTTP goes directly`,
    authorities: `ok: 1 certificate in ${authority.file}`,
    api: `ok: ${api.url} ${through}`,
    url: `ok: ${hooks.url} ${through}`,
    services: expect.stringMatching(/^ok/),
  });
});

test("doctor names a wrong password and a missing authority", async () => {
  // A client waits ten seconds for a Temporal that it cannot reach.
  const alone = { TEMPORAL_ADDRESS: "", DESKHAND_STORE: "" };
  const wrong = tinyproxy.url.replace(/:s3cret.*@/, ":wrong-one@");
  const [refused, untrusted] = [
    await doctor({ ...alone, https_proxy: wrong }),
    await doctor({ ...alone, NODE_EXTRA_CA_CERTS: "" }),
  ];
  for (const subject of ["proxy", "api", "url"])
    expect(refused[subject]).toMatch(/^fault: .*password in HTTPS_PROXY/);
  for (const subject of ["api", "url"]) expect(untrusted[subject]).toMatch(/^fault: .*NODE_EXTRA_CA_CERTS/s);
});
