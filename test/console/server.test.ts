import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { startConsole } from "../../console/server.js";
import { finish, saveProgress, screenshot } from "../../demo/scripted-model/index.js";
import { imagesOf } from "../../task/log.js";
import { deskhand } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { sessionOf, useOffice } from "../tasks/office.js";
import { addListed } from "./listed.js";

const office = useOffice();
const token = randomUUID();
const bearer = { authorization: `Bearer ${token}` };
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "a".repeat(22) + "==",
};

let served;
beforeAll(async () => {
  const listen = { host: "127.0.0.1", port: 0 };
  served = await startConsole(office.rig.deskhand, { listen, token, url: "https://desk.example.com" });
});
afterAll(() => served.close());

/** Unlike `fetch`, this lets a test set Host and Origin. */
async function ask(path: string, headers: object = bearer, body?: string) {
  const sent = request({
    host: "127.0.0.1",
    port: served.port,
    path,
    headers: { ...headers },
    method: body ? "POST" : "GET",
    agent: false,
  }).end(body);
  sent.on("upgrade", (response, socket) => (socket.destroy(), sent.emit("response", response)));
  return (await once(sent, "response"))[0];
}
const statusOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).resume().statusCode;

test.each([
  ["no token", {}, 401],
  ["a wrong token", { authorization: "Bearer wrong" }, 401],
  ["another site's name", { ...bearer, host: "evil.example" }, 403],
  ["another site's origin", { ...bearer, origin: "http://evil.example" }, 403],
  ["another port's origin", { ...bearer, origin: "http://127.0.0.1:1" }, 403],
  ["an opaque origin", { ...bearer, origin: "null" }, 403],
])("a read, an order and a socket with %s are refused", async (_, headers, status) => {
  const asked = [
    statusOf("/api/tasks", headers),
    statusOf("/api/tasks/t/cancel", headers, "{}"),
    statusOf("/api/tasks/t/live", { ...headers, ...UPGRADE }),
  ];
  expect(await Promise.all(asked)).toEqual([status, status, status]);
});

test("the console answers under its public name, where its cookie travels only over TLS", async () => {
  const proxied = { host: "desk.example.com", origin: "https://desk.example.com" };
  expect(await statusOf("/api/tasks/t/live", { ...bearer, ...proxied, ...UPGRADE })).toBe(101);
  const { headers } = (await ask("/api/sign-in", { ...bearer, ...proxied }, "{}")).resume();
  expect(headers["set-cookie"][0]).toMatch(/HttpOnly; Secure; SameSite=Strict/);
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
});

test("a browser's cookie, which every server on the host receives, admits nobody without the page's pass", async () => {
  const response = await ask("/api/sign-in", bearer, "{}");
  const [cookie] = response.headers["set-cookie"][0].split(";");
  const { pass } = await json(response);
  const asked = [
    statusOf("/api/tasks", { cookie }),
    statusOf("/api/sign-in", { cookie }, "{}"),
    statusOf("/api/tasks", { authorization: `Bearer ${cookie.split("=")[1]}` }),
    statusOf(`/api/tasks?pass=${pass}`, {}),
    statusOf(`/api/tasks?pass=${pass}`, { cookie }),
  ];
  expect(await Promise.all(asked)).toEqual([401, 401, 401, 401, 200]);
});

test.each([
  ["/api/tasks?state=asleep", undefined, 400, "state"],
  ["/api/tasks?page=3", undefined, 400, '"page" must be'],
  ["/api/tasks?prefix=x'+OR+'", undefined, 400, "must be up to 200 letters"],
  ["/api/tasks/nobody", undefined, 404, "There is no task nobody"],
  ["/api/tasks/t/images/..%2Fstart.json", undefined, 400, "pattern"],
  ["/api/tasks/t/tell", "{", 400, "JSON"],
  ["/api/tasks/t/tell", '{"text":" "}', 400, "text"],
  ["/api/tasks/t/tell", "x".repeat(300_000), 413, "over the limit"],
  ["/api/tasks", "goal", 400, "form"],
])("bad input to %s gets one line that says why", async (path, body, status, why) => {
  const response = await ask(path, bearer, body);
  expect([response.statusCode, await json(response)]).toEqual([
    status,
    { error: expect.stringContaining(why) },
  ]);
});

test("pages of a list hold each task once, those that wait first, even when tasks are started meanwhile", async () => {
  const { temporal, deskhand } = office.rig;
  const prefix = `list-${randomUUID().slice(0, 8)}-`;
  const states = [
    "waiting",
    "failed",
    "running",
    "failed",
    "paused",
    "waiting",
    "failed",
    "running",
  ] as const;
  for (const [index, state] of states.entries()) await addListed(temporal, prefix + index, state);
  const numbers = ({ tasks }) => tasks.map(({ id }) => id.slice(prefix.length)).join("");
  await eventually(async () => expect(numbers(await deskhand.list({ prefix }))).toBe("50742631"));
  expect(numbers(await deskhand.list({ prefix, state: "failed" }))).toBe("631");
  expect(await deskhand.list({ prefix, limit: 8 })).not.toHaveProperty("next");

  const pages = [await deskhand.list({ prefix, limit: 3 })];
  await addListed(temporal, `${prefix}8`, "running");
  await eventually(async () => expect(numbers(await deskhand.list({ prefix }))).toContain("8"));
  while (pages.at(-1)!.next) pages.push(await deskhand.list({ prefix, limit: 3, page: pages.at(-1)!.next }));
  expect(pages.map(numbers)).toEqual(["507", "426", "31"]);
});

test("a task of two sessions is listed by its first one's start, and its log is served in stretches until it is deleted", async () => {
  const { rig } = office;
  const script = (view) =>
    sessionOf(view) > 1 ? finish() : view.wantsNotes ? saveProgress("Notes") : screenshot();
  const { task } = await rig.run({ goal: "Go on", session: { turns: 1 } }, script);
  const log = await task.log();
  const { tasks } = await eventually(async () => {
    const listed = await rig.deskhand.list({ prefix: task.id, state: "succeeded" });
    expect(listed.tasks).toHaveLength(1);
    return listed;
  });
  expect(Date.parse(tasks[0]!.started)).toBeLessThanOrEqual(Date.parse(log[0]!.at));

  const hashes = log.map(({ hash }) => hash);
  const stretch = async (query: string) =>
    ((await json(await ask(`/api/tasks/${task.id}/log?from=${hashes.at(-1)}&${query}`))) as typeof log).map(
      ({ hash }) => hash,
    );
  expect(await stretch("limit=3")).toEqual(hashes.slice(-3));
  expect(await stretch(`limit=100&after=${hashes[1]}`)).toEqual(hashes.slice(2));

  const [image] = log.flatMap(({ event }) => imagesOf(event));
  const paths = [`files/${image!.hash}/a.png`, `images/${image!.hash}`, `log?from=${hashes.at(-1)}&limit=3`];
  const statuses = () => Promise.all(paths.map((path) => statusOf(`/api/tasks/${task.id}/${path}`)));
  expect(await statuses()).toEqual([200, 200, 200]);
  expect((await deskhand(["delete", task.id], rig.env)).code).toBe(0);
  expect(await statuses()).toEqual([404, 404, 404]);
});
