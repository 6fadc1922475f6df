// Named people, in Chromium and by the API, with the console behind a TLS proxy as it is for anyone but its owner.
import { deepStrictEqual } from "node:assert";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import type { Browser, Page } from "playwright-core";
import { WebSocket } from "ws";
import { startConsole } from "../../console/server.js";
import { askHuman, finish, inOrder, requestApproval } from "../../demo/scripted-model/index.js";
import { readText } from "../../sandbox/disk.js";
import { openCertificate } from "../../sandbox/egress/certificate.js";
import { deskhand } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { eventsOf, useOffice } from "../tasks/office.js";
import { launchChromium, openPage } from "./console.js";

const office = useOffice();
const tokens: Record<string, string> = { owner: randomUUID() };
const faults: string[] = [];
let browser: Browser;
let served;
let proxy;
let url: string;

beforeAll(async () => {
  const certificate = join(tempFolder(), "certificate.json");
  await openCertificate(certificate);
  proxy = createServer(JSON.parse(readText(certificate)!), (socket) =>
    pipeline(socket, connect(served.port, "127.0.0.1"), socket, () => {}),
  ).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  url = `https://127.0.0.1:${proxy.address().port}`;
  const listen = { host: "127.0.0.1", port: 0 };
  [browser, served] = await Promise.all([
    launchChromium(),
    startConsole(office.rig.deskhand, { listen, url, token: tokens.owner! }),
  ]);
  const users = await office.rig.deskhand.users();
  const roles = { viewer: "viewer", accounts: "approver", controlling: "approver", ops: "operator" };
  for (const [name, role] of Object.entries(roles)) tokens[name] = (await users.add(name, role)).token;
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  deepStrictEqual(faults.splice(0), []);
});
afterAll(async () => {
  await Promise.all([browser.close(), served.close()]);
  proxy.close();
});

const visit = (who: string, path: string) =>
  openPage(browser, `${url}${path}?token=${tokens[who]}`, faults, { ignoreHTTPSErrors: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const headersOf = (who: string) => ({ authorization: `Bearer ${tokens[who]}` });

function api(who: string, path: string, body?: object, method = body ? "POST" : "GET") {
  const init = { method, headers: headersOf(who), body: JSON.stringify(body) };
  return fetch(`http://127.0.0.1:${served.port}/api/${path}`, init);
}

async function socketStatus(who: string, path: string) {
  const socket = new WebSocket(`ws://127.0.0.1:${served.port}/api/${path}`, { headers: headersOf(who) });
  socket.on("error", () => {});
  return new Promise((resolve) => {
    socket.on("open", () => resolve(101));
    socket.on("unexpected-response", (_, { statusCode }) => resolve(statusCode));
  }).finally(() => socket.terminate());
}

test("each role is refused what it may not do, on every route and socket", async () => {
  const request = { request: "r1", text: "Yes" };
  const decisions = ["approve", "deny", "answer"].map((name) => `tasks/none/${name}`);
  const others = ["tell", "pause", "resume", "cancel", "errand"].map((name) => `tasks/none/${name}`);
  const refused = async (who: string) => {
    const paths = [...decisions, ...others, "tasks", "a-route-to-come"];
    const answers = await Promise.all(paths.map((path) => api(who, path, request)));
    return [
      answers.filter(({ status }) => status === 403).length,
      (await api(who, "tasks/none", undefined, "DELETE")).status,
      (await api(who, "tasks")).status,
      await socketStatus(who, "tasks/none/live"),
      await socketStatus(who, "tasks/none/live?drive"),
    ];
  };
  expect(await refused("viewer")).toEqual([10, 403, 200, 101, 403]);
  expect(await refused("accounts")).toEqual([7, 403, 200, 101, 403]);
  expect(await refused("ops")).toEqual([0, 404, 200, 101, 101]);
});

test("of two people who decide at once, the second is told who was first, also with the worker down", async () => {
  const { rig } = office;
  const script = inOrder([
    requestApproval("Pay"),
    requestApproval("Post"),
    requestApproval("File"),
    finish(),
  ]);
  const { task } = await rig.run({ goal: "Ask." }, script);
  const pages = await Promise.all(["accounts", "controlling"].map((who) => visit(who, `/tasks/${task.id}`)));

  async function race(request: string) {
    for (const page of pages) {
      await page.getByRole("region", { name: "Decision" }).getByText(request).waitFor();
      await button(page, "Approve").click({ trial: true });
    }
    // Neither page may learn of the other's decision before it has sent its own.
    for (const page of pages) await page.route(`**/api/tasks/${task.id}?*`, () => {});
    await Promise.all([button(pages[0]!, "Approve").click(), button(pages[1]!, "Deny and go on").click()]);
    const refusal = await eventually(async () => {
      const texts = await Promise.all(pages.map((page) => page.getByRole("alert").allInnerTexts()));
      const refusals = texts.flat().filter((text) => text.includes("no effect"));
      expect(refusals).toHaveLength(1);
      return refusals[0];
    });
    return /is not pending: (\w+) has (\w+) it/.exec(refusal!)!.slice(1);
  }
  const first = await race("r1");
  await task.wait({ pending: true });
  await Promise.all(
    pages.map((page) => page.unrouteAll({ behavior: "ignoreErrors" }).then(() => page.reload())),
  );
  for (const page of pages) await page.getByRole("region", { name: "Decision" }).getByText("r2").waitFor();
  await rig.worker.kill();
  const second = await race("r2");
  rig.worker.start();

  await eventually(async () => expect((await task.status()).pending?.id).toBe("r3"));
  await rig.temporal.workflow
    .getHandle(task.id)
    .signal("approve", { request: "r3", by: "ops", signedIn: true });
  await task.wait();
  const decided = (await eventsOf(task, "decision")).map(({ by, verdict, signedIn }) => [
    by,
    verdict,
    signedIn,
  ]);
  const logged = ([by, verb]) => [by, verb === "approved" ? "approve" : "deny", true];
  expect(decided).toEqual([logged(first), logged(second), ["ops", "approve", undefined]]);

  const late = await deskhand(["deny", task.id, "r1"], rig.env);
  expect([late.code, late.stderr]).toEqual([1, expect.stringContaining(`${first[0]} has ${first[1]} it`)]);
});

test("a viewer watches through TLS, sees who has the desktop, and loses the screen when removed", async () => {
  const { rig, pad } = office;
  const { task } = await rig.run({ goal: "Wait.", open: pad.url }, inOrder([askHuman("Well?")]));
  const added = await deskhand(["user", "add", "Audit Team", "--role", "viewer", "--json"], rig.env);
  const { token, ...rest } = JSON.parse(added.stdout);
  expect(rest).toEqual({ name: "Audit Team", role: "viewer", link: expect.stringContaining(token) });
  tokens.audit = token;

  const [viewer, owner] = await Promise.all(["audit", "owner"].map((who) => visit(who, `/tasks/${task.id}`)));
  await button(viewer!, "Live").click();
  await viewer!.locator('[aria-label="Desktop, view only"][aria-busy=false] canvas').waitFor();
  expect(await viewer!.getByRole("button", { name: /Take over|Cancel|Send answer|Tell/ }).count()).toBe(0);

  await api("ops", `tasks/${task.id}/pause`, { takeOver: true, by: "somebody else" });
  await viewer!.getByText("Taken over by ops.").waitFor();
  const asked = owner!.waitForEvent("dialog").then((dialog) => dialog.dismiss().then(() => dialog.message()));
  await owner!.getByText("Taken over by ops.").waitFor();
  await button(owner!, "Resume").click();
  expect([await asked, (await task.status()).state]).toEqual([expect.stringContaining("by ops"), "paused"]);

  const socket = new WebSocket(`ws://127.0.0.1:${served.port}/api/tasks/${task.id}/live`, {
    headers: headersOf("audit"),
  });
  await once(socket, "message");
  const closed = once(socket, "close");
  expect((await deskhand(["user", "remove", "audit team"], rig.env)).code).toBe(0);
  await Promise.all([closed, viewer!.getByRole("heading", { name: "Sign in" }).waitFor()]);
  expect((await api("audit", "tasks")).status).toBe(401);

  await api("ops", `tasks/${task.id}/cancel`, {});
  await task.wait();
  expect(await eventsOf(task, "cancel")).toEqual([{ kind: "cancel", by: "ops", signedIn: true }]);
});

test("a sign-out ends the session on the server, and no other", async () => {
  const [page, other] = await Promise.all([visit("ops", "/"), visit("ops", "/")]);
  await button(page, "Sign out").waitFor();
  const [{ name, value }] = await page.context().cookies();
  const pass = await page.evaluate(() => localStorage.getItem("pass"));
  const copied = () =>
    fetch(`http://127.0.0.1:${served.port}/api/me?pass=${pass}`, { headers: { cookie: `${name}=${value}` } });
  expect(await (await copied()).json()).toEqual({ name: "ops", role: "operator" });

  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  expect((await copied()).status).toBe(401);
  await other.getByText("ops, operator").waitFor();
  await other.reload();
  await other.getByText("ops, operator").waitFor();
});

test.each([
  [" OPS ", "viewer", "ops is a user already"],
  ["two\nlines", "viewer", "on one line"],
  ["new", "admin", "The roles are viewer, approver, operator"],
])("the user %j as %s is refused", async (name, role, why) => {
  await expect((await office.rig.deskhand.users()).add(name, role)).rejects.toThrow(why);
});
