import { once } from "node:events";
import { text as textOf } from "node:stream/consumers";
import { beforeEach, expect, jest, test } from "@jest/globals";
import { WebSocket } from "ws";
import type { Task } from "../../client/index.js";
import { askHuman, finish, inOrder, key, open, type, wait } from "../../demo/scripted-model/index.js";
import { openBucket } from "../../store/bucket.js";
import { hostRecord, signTicket } from "../../store/hosts.js";
import { eventually } from "../support/eventually.js";
import { eventsOf, historyText, useOffice, watched } from "../tasks/office.js";

const posts: string[] = [];
beforeEach(() => void posts.splice(0));
const office = useOffice(undefined, {
  "/login": (_, response) =>
    response.end("<form method=post action=/session><input name=kennwort type=password autofocus>"),
  "/invoice": (_, response) =>
    response.end(`<input autofocus onkeydown="event.key === 'Enter' &&
      fetch('/session?token=' + this.value, { method: 'POST', body: 'amount=' + this.value })">`),
  "/session": async (request, response) => (posts.push(await textOf(request)), response.writeHead(204).end()),
});

const [SHIFT, RETURN] = [0xffe1, 0xff0d];
const keyEvent = (keysym: number, down: number) => Buffer.of(4, down, 0, 0, 0, 0, keysym >> 8, keysym & 255);
const stroke = (keysym: number) => Buffer.concat([keyEvent(keysym, 1), keyEvent(keysym, 0)]);
const strokes = (text: string) => Buffer.concat([...Buffer.from(text)].map(stroke));
const pointer = (buttons: number) => Buffer.of(5, buttons, 1, 0, 1, 0);

/** A VNC viewer that sends whatever it likes. */
async function view(task: Task, drive: boolean) {
  const stream = await eventually(() => task.liveView({ drive }));
  let received = 0;
  stream.on("data", (chunk) => (received += chunk.length));
  const ended = new Promise((resolve) => stream.on("end", resolve).on("close", resolve));
  const send = (...messages: Buffer[]) => stream.write(Buffer.concat(messages));
  send(Buffer.from("RFB 003.008\n"), Buffer.of(1, 1));
  return {
    send,
    ended,
    close: () => stream.destroy(),
    /** Asks for 256 by 256 raw pixels. Once they are here, the desktop has read all that was sent before. */
    async look() {
      const before = received;
      send(Buffer.of(3, 0, 0, 0, 0, 0, 1, 0, 1, 0));
      await eventually(() => expect(received - before).toBeGreaterThan(256 * 256 * 4));
    },
  };
}

/** Waits for a request of the person's own that has this text, and gives its id. */
const ownRequest = (task: Task, text: string) =>
  eventually(async () => {
    const [held] = await task.errand({ kind: "look" });
    expect(held!.text).toContain(text);
    return held!.id;
  });

async function sandboxOf({ id }: Task) {
  const { host } = office.rig.worker;
  return host.get((await host.list()).find(({ owner }) => owner === id)!.name);
}

test("a viewer sees the screen and its input goes nowhere, even while another person has taken over", async () => {
  const { rig, pad } = office;
  const { task } = await rig.run({ goal: "Wait", open: pad.url }, inOrder([askHuman("Well?")]));
  await expect(task.liveView({ drive: true })).rejects.toThrow("has not been taken over");
  await task.pause();
  await expect(task.liveView({ drive: true })).rejects.toThrow("has not been taken over");
  await expect(task.errand({ kind: "type", text: "no" })).rejects.toThrow("has not been taken over");

  await task.pause({ takeOver: true });
  const [watcher, driver] = [await view(task, false), await view(task, true)];
  watcher.send(strokes("no"), pointer(1), pointer(0));
  await watcher.look();
  driver.send(strokes("yes"));
  await eventually(() => expect(pad.text()).toContain("yes"));
  expect([pad.text(), pad.got("click")]).toEqual(["yes", []]);
  await task.cancel();
  await Promise.all([watcher.ended, driver.ended]);
});

test("a plain resume ends a takeover at once: keys are let go of, later input is lost, and the model is told", async () => {
  const { rig, pad } = office;
  const script = watched([askHuman("Well?"), type("model"), finish()]);
  const { task } = await rig.run({ goal: "Wait", open: pad.url }, script);
  await task.pause({ takeOver: true });
  const driver = await view(task, true);
  driver.send(keyEvent(SHIFT, 1));
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));

  await task.resume();
  driver.send(strokes("late"));
  await driver.ended;
  await eventually(() => expect(pad.got("keyup")).toEqual(["Shift"]));
  await task.answer("r1", "Go on");
  expect((await task.wait()).state).toBe("succeeded");
  expect(pad.text()).toBe("model");
  expect(script.seen[1]!.userText).toContain("A person took over the desktop");
});

test("a person's own held request is put to them, is logged without its fields, and is dropped if they leave it", async () => {
  const { rig, pad } = office;
  const spec = { goal: "Log in", open: `${pad.url}/login`, approve: { requests: "writes" } };
  const { task } = await rig.run(spec, inOrder([askHuman("Please log in")]));
  await task.pause({ takeOver: true });
  const driver = await view(task, true);
  const submit = async (text: string) => {
    driver.send(strokes(text), stroke(RETURN));
    return ownRequest(task, text);
  };
  const request = await submit("hunter2");
  expect(posts).toEqual([]);
  await task.errand({ kind: "decide", request, approved: true });
  expect(posts).toEqual(["kennwort=hunter2"]);

  await submit("undecided");
  await task.resume();
  await eventually(async () => expect(await (await sandboxOf(task)).ownRequests()).toEqual([]));
  expect(await eventsOf(task, "own_write")).toEqual([
    { kind: "own_write", method: "POST", url: `${pad.url}/session` },
  ]);
  expect(posts).toHaveLength(1);
  expect(JSON.stringify(await task.log())).not.toMatch(/hunter2|undecided/);
  await task.cancel();
});

test("a person's held sign-in dies with the worker, and their password shows nowhere when the model sends it again", async () => {
  const { rig, pad } = office;
  const spec = { goal: "Log in", open: `${pad.url}/login`, approve: { requests: "writes" } };
  const script = watched([askHuman("Please log in"), [key("F5"), wait(0.5), key("Return")]]);
  const { task } = await rig.run(spec, script);
  await task.pause({ takeOver: true });
  (await view(task, true)).send(strokes("hunter2"), stroke(RETURN));
  await ownRequest(task, "hunter2");

  const sandbox = await sandboxOf(task);
  await rig.worker.kill();
  await eventually(async () => expect(await sandbox.ownRequests()).toEqual([]));
  expect((await sandbox.traffic()).held).toEqual([]);
  rig.worker.start();
  await task.resume();
  await task.answer("r1", "Go on");
  await eventually(async () => expect((await task.status()).pending?.id).toBe("r2"));
  expect((await task.status()).pending!.text).toContain("kennwort: {{secret:typed-by-a-person}}");
  const everything = [await task.log(), await historyText(rig, task.id), rig.worker.log(), script.seen];
  expect(JSON.stringify(everything)).not.toContain("hunter2");
  expect(posts).toEqual([]);
  await task.cancel();
});

test.each(["waits", "is approved meanwhile"])(
  "a save that a person corrects and sends withdraws the model's, which %s",
  async (fate) => {
    const { rig, pad } = office;
    const spec = { goal: "Enter it", open: `${pad.url}/invoice`, approve: { requests: "writes" } };
    const script = watched([[type("80"), key("Return")], finish()]);
    const { task } = await rig.run(spec, script);
    await task.pause({ takeOver: true, by: "Ann" });
    (await view(task, true)).send(strokes("5"), stroke(RETURN));
    const request = await ownRequest(task, "amount: 805");
    if (fate !== "waits") await task.approve("r1");
    await task.errand({ kind: "decide", request, approved: true });
    await eventually(async () => expect((await task.status()).pending).toBeNull());
    await expect(task.approve("r1")).rejects.toThrow("not pending");

    await task.resume();
    expect(await task.wait({ pending: true })).toMatchObject({ state: "succeeded", pending: null });
    expect(posts).toEqual(["amount=805"]);
    expect(await eventsOf(task, "own_write")).toMatchObject([{ url: `${pad.url}/session`, by: "Ann" }]);
    expect(JSON.stringify(await eventsOf(task, "results"))).toContain("It was withdrawn and not sent");
    expect(script.seen[1]!.userText).toContain(`sent the request "POST ${pad.url}/session"`);
  },
);

test("a request of the model's that waits for approval cannot be sent through a takeover", async () => {
  const { rig, pad } = office;
  const spec = { goal: "Log in", open: `${pad.url}/login`, approve: { requests: "writes" } };
  const { task } = await rig.run(spec, inOrder([key("Return")]));
  const [{ held }] = await eventsOf(task, "request");
  await task.pause({ takeOver: true });
  const driver = await view(task, true);
  await driver.look();
  expect(await task.errand({ kind: "look" })).toEqual([]);
  await expect(task.errand({ kind: "decide", request: held, approved: true })).rejects.toThrow("is not held");
  await task.cancel();
});

test("the worker's port admits only a fresh ticket, is closed to sandboxes, and is found again after a restart", async () => {
  const { rig } = office;
  const { task: first } = await rig.run({ goal: "Wait" }, inOrder([askHuman("Well?")]));
  const { queue, sandbox } = await rig.temporal.workflow
    .getHandle(first.id)
    .query<{ queue: string; sandbox: string }>("desktop");
  const bucket = openBucket(rig.services.store);
  const host = (await hostRecord(bucket, queue).read())!;
  bucket.close();

  const ticket = { task: first.id, sandbox };
  const clock = jest.spyOn(Date, "now").mockReturnValue(Date.now() - 120_000);
  const expired = signTicket(ticket, host.key);
  clock.mockRestore();
  for (const refused of ["", await signTicket(ticket, "another key"), await expired]) {
    const [error] = await once(
      new WebSocket(host.url, { headers: { authorization: `Bearer ${refused}` } }),
      "error",
    );
    expect(error.message).toContain("401");
  }

  const { task: second } = await rig.run(
    { goal: "Reach it", allow: new URL(host.url).host },
    inOrder([open(host.url), finish()]),
  );
  expect(await eventsOf(second, "refused")).toMatchObject([
    { refusals: [{ host: new URL(host.url).host, allow: [] }] },
  ]);

  await rig.worker.kill();
  rig.worker.start();
  const viewer = await view(first, false);
  await viewer.look();
  viewer.close();
  await first.cancel();
});
