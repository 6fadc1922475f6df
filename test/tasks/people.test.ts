import { text } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import {
  askHuman,
  click,
  finish,
  key,
  requestApproval,
  screenshot,
  type,
} from "../../demo/scripted-model/index.js";
import { eventually } from "../support/eventually.js";
import { eventsOf, gate, useOffice, watched } from "./office.js";

const hooks = [];
let logout = gate();
let loggedOut = false;
const office = useOffice(undefined, {
  "/hook": async (request, response) =>
    response.writeHead(hooks.push(JSON.parse(await text(request))) === 1 ? 500 : 200).end(),
  "/dead": (_, response) => response.destroy(),
  "/expiring": (_, response) =>
    response.end(`<title>Payments</title><button style="width:100vw;height:100vh" onclick="fetch('/event?page=1&count=1&kind=click&data=pay')">Pay</button>
      <script>fetch("/logout").then(() => { document.querySelector("button").textContent = "Delete everything"; requestAnimationFrame(() => fetch("/logged-out")); })</script>`),
  "/logout": (_, response) => logout.opened.then(() => response.end()),
  "/logged-out": (_, response) => ((loggedOut = true), response.end()),
});

test("an approval lets the batch go on, and the log says who decided what on which screenshot", async () => {
  const { rig, pad } = office;
  const script = watched([
    [type("a"), requestApproval("Pay 40 EUR"), type("b")],
    askHuman("Which account?"),
    finish(),
  ]);
  const { task, status } = await rig.run({ goal: "Pay.", open: pad.url }, script);

  expect(status).toMatchObject({
    state: "waiting",
    pending: { id: "r1", kind: "approval", text: "Pay 40 EUR" },
  });
  expect(pad.text()).toBe("a");
  expect((await rig.temporal.workflow.getHandle(task.id).describe()).raw.pendingActivities).toEqual([]);
  await eventually(async () =>
    expect((await rig.deskhand.list({ state: "waiting" })).tasks.map(({ id }) => id)).toContain(task.id),
  );
  await task.approve("r1", { by: "manager", note: "Just this once." });
  await expect(task.approve("r1")).rejects.toThrow("r1 is not pending");
  expect((await task.wait({ pending: true })).pending).toEqual({
    id: "r2",
    kind: "question",
    text: "Which account?",
  });
  await task.answer("r2", "The second.");

  expect((await task.wait()).state).toBe("succeeded");
  expect(pad.text()).toBe("ab");
  expect(script.seen[1].results[1].text).toContain("Just this once.");
  expect(script.seen[2].results[0].text).toContain("The second.");
  const [[request], [decision]] = [await eventsOf(task, "request"), await eventsOf(task, "decision")];
  expect(decision).toMatchObject({
    request: "r1",
    verdict: "approve",
    by: "manager",
    image: request.sight.image.hash,
  });
});

test("a denial after call 2 of 5 halts the batch, and the model gets five results and the note", async () => {
  const { rig, pad } = office;
  const script = watched([
    [type("a"), type("b"), key("Return"), type("c"), screenshot()],
    type("x\n"),
    finish(),
  ]);
  const { task, status } = await rig.run(
    {
      goal: "Send.",
      open: pad.url,
      approve: { actions: [{ action: "key", text: "ENTER", window: "pad*" }] },
    },
    script,
  );

  expect(status.pending).toMatchObject({
    kind: "action",
    text: expect.stringMatching(/^key Return in "Pad/),
  });
  await task.deny("r1", { note: "Wrong vendor." });
  // Typing a line break presses the same key.
  expect((await task.wait({ pending: true })).pending).toMatchObject({ id: "r2", kind: "action" });
  expect(pad.text()).toBe("ab");
  await task.approve("r2");

  expect((await task.wait()).state).toBe("succeeded");
  expect(script.seen[1].results.map(({ isError }) => isError)).toEqual([false, false, true, true, true]);
  expect(script.seen[1].results[2].text).toContain("Wrong vendor.");
  expect(pad.text()).toBe("abx\n");
});

test.each([
  ["a rule", { actions: "all" }, screenshot()],
  ["the model", {}, requestApproval("Pay")],
])(
  "a click approved for %s does nothing where its button changed while it waited",
  async (_, approve, first) => {
    const { rig, pad } = office;
    [logout, loggedOut] = [gate(), false];
    const script = watched([[first, click(640, 460)], finish()]);
    const { task } = await rig.run({ goal: "Pay.", open: `${pad.url}/expiring`, approve }, script);
    logout.open();
    await eventually(() => expect(loggedOut).toBe(true));
    await task.approve("r1");

    expect((await task.wait()).state).toBe("succeeded");
    expect(script.seen[1].results.find(({ isError }) => isError).text).toContain("screen has changed");
    expect(pad.got("click")).toEqual([]);
  },
);

test("an approval that outlives its desktop clicks nothing, and the task goes on", async () => {
  const { rig, pad } = office;
  const script = watched(({ opening }) =>
    opening.includes("desktop was lost") ? finish() : click(300, 300),
  );
  const { task } = await rig.run({ goal: "Pay.", open: pad.url, approve: { actions: "all" } }, script);
  await rig.worker.kill();
  await rig.worker.closeSandboxes();
  rig.worker.start();
  // A worker that is still starting may miss a heartbeat, and after a second attempt a person is rightly asked.
  await eventually(async () => expect((await task.status()).reason).toBeNull());
  await task.approve("r1");

  expect(await task.wait({ pending: true })).toMatchObject({ state: "succeeded", sessions: 2 });
  expect(pad.got("click")).toEqual([]);
});

test("silence never approves", async () => {
  const { rig, pad } = office;
  const task = await rig.start({ goal: "Pay.", open: pad.url, limits: { wait: "1s" } }, () => [
    requestApproval("Pay"),
    type("paid"),
  ]);

  expect(await task.wait()).toMatchObject({
    state: "failed",
    pending: null,
    reason: expect.stringContaining("within 1s"),
  });
  expect(pad.text()).toBe("");
});

test("a pause lets go of a held key and runs nothing more; after a takeover the model sees the screen anew", async () => {
  const { rig, pad } = office;
  const thinking = gate();
  const script = watched([
    [{ action: "hold_key", text: "shift", duration: 300 }, type("later ")],
    () => thinking.opened.then(() => type("stale")),
    type("fresh"),
    finish(),
  ]);
  const task = await rig.start({ goal: "Hold.", open: pad.url }, script);
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  await task.pause({ by: "ops" });
  await eventually(() => expect(pad.got("keyup")).toEqual(["Shift"]));
  await eventually(async () => expect((await task.status()).state).toBe("paused"));
  expect([pad.text(), script.seen.length]).toEqual(["", 1]);
  await task.resume();

  await eventually(() => expect(script.seen).toHaveLength(2));
  await task.pause();
  thinking.open();
  await task.resume({ tookOver: true });

  expect((await task.wait()).state).toBe("succeeded");
  expect(pad.text()).toBe("later fresh");
  expect(script.seen[2].results[0].isError).toBe(true);
  expect(script.seen[2].userText).toContain("took over");
});

test("notify is told when a person is needed and at the end, is retried, and gets a page's words as text", async () => {
  const { rig, pad } = office;
  const { task } = await rig.run(
    { goal: "Ask.", notify: `${pad.url}/hook` },
    watched([askHuman("<!channel> Why?"), finish("Fine.")]),
  );
  await eventually(() => expect(hooks).toHaveLength(2));
  await task.answer("r1", "Because.");
  await eventually(() => expect(hooks).toHaveLength(3));

  expect(hooks[1]).toMatchObject({
    id: task.id,
    state: "waiting",
    pending: { id: "r1" },
    text: expect.stringContaining("&lt;!channel&gt; Why?"),
    unfurl_links: false,
    unfurl_media: false,
  });
  expect(hooks[2]).toMatchObject({ state: "succeeded", text: expect.stringContaining("Fine.") });
  expect((await task.log())[0].event.spec.notify).toBe(pad.url);
});

test("a notify URL that is dead neither fails a task nor holds its result up", async () => {
  const { status } = await office.rig.run({ goal: "Go.", notify: `${office.pad.url}/dead` }, () => finish());
  expect(status.state).toBe("succeeded");
});
