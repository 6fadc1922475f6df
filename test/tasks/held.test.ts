import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, expect, test } from "@jest/globals";
import { askHuman, finish, key, open, screenshot, type } from "../../demo/scripted-model/index.js";
import { openBucket } from "../../store/bucket.js";
import { CLERK_GOAL, clerk } from "../support/clerk.js";
import { startClerkDemo } from "../support/clerk-demo.js";
import { eventually } from "../support/eventually.js";
import { startInvoiceApp } from "../support/simple-app/index.js";
import { killPart } from "../support/victims.js";
import { eventsOf, gate, historyText, useOffice, watched } from "./office.js";

const demo = await startClerkDemo();
afterAll(() => demo.close());

const writes: string[] = [];
const patience = gate();
const write = async (request, response) =>
  response.end(`${writes.push(`${request.url} ${await text(request)}`)}`);
const form = (action) => (_, response) =>
  response.end(`<form method=post action="${action}"><input name=amount autofocus></form>`);
const office = useOffice(
  { secrets: demo.secrets },
  {
    "/form": form("/pay"),
    "/respelt": form("/x/..//P%61y;v=1"),
    "/indirect": form("/forward"),
    "/forward": (_, response) => response.writeHead(307, { location: "/pay" }).end(),
    "/pay": write,
    "/x/..//P%61y;v=1": write,
    "//P%61y;v=1": write,
    "/doomed": form("/fatal"),
    "/fatal": (_, response) => response.end('<img src="/die">'),
    "/die": () => killPart(office.rig.worker.home, "X"),
    "/impatient": (_, response) =>
      response.end(`<script>
      const giveUp = new AbortController();
      fetch("/patience").then(() => giveUp.abort());
      let signal = giveUp.signal;
      onkeydown = () => fetch("/pay", { method: "POST", body: '{"amount":5}', headers: { "content-type": "application/json" }, signal })
        .catch(() => { signal = undefined; fetch("/event?page=1&count=1&kind=gave-up&data=yes"); });
    </script>`),
    "/patience": (_, response) => patience.opened.then(() => response.end()),
  },
);

async function everyObjectUnder(bucket, prefix): Promise<string[]> {
  const read = async (name) => {
    const bytes = await bucket.get(prefix + name);
    return bytes ? Buffer.from(bytes).toString("latin1") : everyObjectUnder(bucket, `${prefix}${name}/`);
  };
  return (await Promise.all((await bucket.list(prefix)).map(read))).flat();
}

const everyFileUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));

test("a login with password and TOTP, a held submit and a check leave the secrets in no history, blob, log or request", async () => {
  const { rig } = office;
  const script = watched(clerk());
  const { task, status } = await rig.run(
    { ...demo.task, approve: { requests: "writes" }, profile: "ledger" },
    script,
  );

  expect(status.pending).toMatchObject({
    kind: "request",
    text: expect.stringContaining("password: {{secret:password}}"),
  });
  await task.approve("r1");
  expect((await task.wait({ pending: true })).pending.text).toContain("{{secret:otp}}");
  await task.approve("r2");
  expect((await task.wait({ pending: true })).pending.text).toMatch(
    /^POST http:.*\/invoices\n[^]*vendor: Müller Bürobedarf\n[^]*amount: 1480.50/,
  );
  expect(demo.app.invoices).toEqual([]);
  await task.approve("r3");
  expect(await task.wait({ pending: true })).toMatchObject({ state: "succeeded", verified: true });
  expect(demo.app.invoices).toEqual([demo.task.inputs]);

  const bucket = openBucket(rig.services.store);
  const blobs = await everyObjectUnder(bucket, "");
  bucket.close();
  const everywhere = [
    await historyText(rig, task.id),
    JSON.stringify(script.seen.map(({ body }) => body)),
    ...blobs,
    ...everyFileUnder(rig.worker.home),
  ].join("\n");
  expect(blobs.join()).toContain("{{secret:password}}");
  for (const { value } of Object.values(demo.secrets)) expect(everywhere.includes(value)).toBe(false);
});

test("a second task with the same profile skips the login", async () => {
  const inputs = { ...demo.task.inputs, number: "INV-2042" };
  const { status } = await office.rig.run({ ...demo.task, inputs, approve: {}, profile: "ledger" }, clerk());

  expect(status).toMatchObject({ state: "succeeded", verified: true });
  expect(demo.app.counts.logins).toBe(1);
});

test("an unknown secret fails the task before its first turn", async () => {
  const { status } = await office.rig.run({ goal: "Log in.", secrets: ["pasword"] }, () => finish());
  expect(status).toMatchObject({ state: "failed", reason: expect.stringContaining("pasword") });
  expect(office.rig.model.requests).toEqual([]);
});

test("a task waits while its worker lacks a secret's variable, and says so", async () => {
  const { rig } = office;
  writeFileSync(rig.secretsFile, JSON.stringify({ ...demo.secrets, pin: { env: "PIN", host: "a.test" } }));
  const task = await rig.start({ goal: "Log in.", secrets: ["pin"] }, () => finish());

  await eventually(async () => expect((await task.status()).reason).toContain("is not set"));
  await task.cancel();
  expect((await task.wait()).state).toBe("cancelled");
});

test("a code that a person sends after a restart is typed", async () => {
  const { rig, pad } = office;
  const script = watched([
    askHuman("What is the code?"),
    ({ results }) => type(/\d{6}/.exec(results[0].text)[0]),
    finish(),
  ]);
  const { task } = await rig.run({ goal: "Log in.", open: pad.url }, script);
  expect(await rig.worker.kill("SIGTERM")).toBe(0);
  rig.worker.start();
  await task.answer("r1", "493817");

  expect(await task.wait()).toMatchObject({ state: "succeeded", sessions: 1 });
  expect(pad.text()).toBe("493817");
});

test("a model that never asks gets no write through by Return, a retry, a respelt path or host, or a redirect", async () => {
  const { rig, pad } = office;
  const other = pad.url.replace("127.0.0.1", "localhost");
  const submit = (url) => [open(url), type("40\n"), finish("Paid.")];
  const tries = [
    `${pad.url}/form`,
    `${pad.url}/form`,
    `${pad.url}/respelt`,
    `${other}/form`,
    `${pad.url}/indirect`,
  ];
  const script = watched([...tries.map(submit), submit(`${pad.url}/form`)]);
  const task = await rig.start(
    {
      goal: "Pay.",
      allow: [pad.host, new URL(other).host],
      approve: { requests: [`POST ${pad.host}/pay*`] },
    },
    script,
  );

  for (const [at] of tries.entries()) {
    expect((await task.wait({ pending: true })).pending).toMatchObject({
      id: `r${at + 1}`,
      kind: "request",
      text: expect.stringContaining("amount: 40"),
    });
    await task.deny(`r${at + 1}`, { note: "Not yet." });
  }
  await task.wait({ pending: true });
  expect(writes).toEqual([]);
  await task.approve(`r${tries.length + 1}`);

  expect((await task.wait({ pending: true })).state).toBe("succeeded");
  expect(writes.splice(0)).toEqual(["/pay amount=40"]);
  expect(script.seen[1].results.find(({ isError }) => isError).text).toMatch(/denied.*Not yet\./);
});

test("the request of a page that gave up is not sent, and its approval passes to one identical resend", async () => {
  const { rig, pad } = office;
  const script = watched([key("a"), key("b"), key("c"), finish()]);
  const { task } = await rig.run(
    { goal: "Pay.", open: `${pad.url}/impatient`, approve: { requests: "writes" } },
    script,
  );
  patience.open();
  await eventually(() => expect(pad.got("gave-up")).toEqual(["yes"]));
  await task.approve("r1");

  expect((await task.wait({ pending: true })).pending.id).toBe("r2");
  expect(script.seen[1].results[0].text).toContain("had given up");
  expect(writes.splice(0)).toEqual(['/pay {"amount":5}']);
  await task.cancel();
  await task.wait();
});

test("where the desktop dies after an approved request was sent, a person is asked before the model can send it again", async () => {
  const { rig, pad } = office;
  const spec = { goal: "Pay.", open: `${pad.url}/doomed`, approve: { requests: "writes" } };
  const { task } = await rig.run(spec, () => [type("40\n"), screenshot(), screenshot()]);
  await task.approve("r1");

  expect((await task.wait({ pending: true })).pending).toMatchObject({
    kind: "stuck",
    text: expect.stringContaining(`the approved request POST ${pad.url}/fatal`),
  });
  await task.cancel();
  await task.wait();
});

test("where the app saves and then shows a timeout, the second Save waits for a person", async () => {
  const app = await startInvoiceApp({ falseTimeouts: 1 });
  const careful = clerk();
  const rash = (request) =>
    request.results.some(({ text }) => text.includes("504"))
      ? [{ action: "left_click", coordinate: [460, 360] }, key("Return")]
      : careful(request);
  const { task } = await office.rig.run(
    {
      goal: CLERK_GOAL,
      inputs: demo.task.inputs,
      open: `${app.url}/invoices/new`,
      approve: { requests: [`POST ${app.host}/invoices`] },
    },
    rash,
  );
  await task.approve("r1");

  expect((await task.wait({ pending: true })).pending).toMatchObject({ id: "r2", kind: "request" });
  await task.cancel();
  await task.wait();
  await app.close();
  expect(app.invoices).toHaveLength(1);
  expect(await eventsOf(task, "decision")).toHaveLength(1);
});
