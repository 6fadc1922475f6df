import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import {
  bash,
  click,
  finish,
  inOrder,
  requestApproval,
  type,
  wait,
} from "../../demo/scripted-model/index.js";
import { eventually } from "../support/eventually.js";
import { killPart, processesIn } from "../support/victims.js";
import { sessionOf, useOffice, watched } from "./office.js";

const office = useOffice();
const sandboxes = () => readdirSync(join(office.rig.worker.home, "sandboxes"));
const hold = (duration: number) => ({ action: "hold_key", text: "shift", duration }) as const;

async function restartWorker() {
  await office.rig.worker.kill();
  office.rig.worker.start();
}

test("kill -9 of the worker in the middle of a batch: the page gets each input once, and no key stays down", async () => {
  const { rig, pad } = office;
  const script = watched([[type("one "), click(200, 400), hold(2), type("two")], finish()]);
  const task = await rig.start({ goal: "Type.", open: pad.url }, script);
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  await rig.worker.kill();
  await eventually(() => expect(pad.got("keyup")).toEqual(["Shift"]));
  rig.worker.start();

  expect(await task.wait()).toMatchObject({ state: "succeeded", sessions: 1 });
  expect([pad.text(), pad.got("click"), pad.got("keydown")]).toEqual(["one two", ["200,400"], ["Shift"]]);
  expect(script.seen).toHaveLength(2);
  expect(script.seen[1].results.some(({ isError }) => isError)).toBe(false);
});

test("a task that is cancelled while its worker is dead ends as cancelled", async () => {
  const { rig, pad } = office;
  const task = await rig.start({ goal: "Hold.", open: pad.url }, () => hold(300));
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  // Another worker passes the cancellation on before Temporal has found the activity dead.
  const other = rig.addWorker();
  await eventually(() => expect(other.log()).toContain("polling"));
  await rig.worker.kill();
  await rig.temporal.workflow.getHandle(task.id).cancel();
  await eventually(async () => {
    const [{ events }] = await rig.histories(task.id);
    expect(events.some((event) => event.activityTaskCancelRequestedEventAttributes)).toBe(true);
  });
  rig.worker.start();

  expect(await task.wait()).toMatchObject({ state: "cancelled", reason: null });
  await other.kill("SIGTERM");
});

test("a worker that dies just after creating a sandbox leaves one sandbox, not two", async () => {
  const { rig } = office;
  const task = await rig.start({ goal: "Ask." }, inOrder([requestApproval("Go"), finish()]));
  await eventually(() => expect(sandboxes()).toHaveLength(1));
  await restartWorker();

  expect(await task.wait({ pending: true })).toMatchObject({ state: "waiting", sessions: 1 });
  expect(sandboxes()).toHaveLength(1);
  await task.approve("r1");
  await task.wait();
  expect(sandboxes()).toEqual([]);
});

test("a workflow that is terminated leaves no process or folder, and its status says so", async () => {
  const { rig } = office;
  const { task } = await rig.run({ goal: "Ask." }, () => requestApproval("Go"));
  const folder = join(rig.worker.home, "sandboxes", sandboxes()[0]);
  expect(processesIn(folder)).not.toEqual([]);
  await rig.temporal.workflow.getHandle(task.id).terminate();

  await eventually(() => expect([sandboxes(), processesIn(folder)]).toEqual([[], []]));
  expect(await task.status()).toMatchObject({
    state: "failed",
    pending: null,
    turns: 1,
    reason: expect.stringContaining("terminated"),
  });
});

test("when X is killed in the middle of type, a new desktop has the files and the model hears what may be partly done", async () => {
  const { rig, pad } = office;
  const first = inOrder([bash("echo kept > notes.txt"), type("x".repeat(20_000))]);
  const second = inOrder([[bash("cat notes.txt"), type("!")], finish()]);
  const script = watched((request) => (sessionOf(request) === 1 ? first : second)(request));
  const task = await rig.start({ goal: "Type.", open: pad.url, tools: ["bash"], profile: "kept" }, script);
  await eventually(() => expect(pad.text()).not.toBe(""));
  expect(killPart(rig.worker.home, "X")).toBe(1);

  expect(await task.wait({ pending: true })).toMatchObject({
    state: "succeeded",
    sessions: 2,
    files: ["notes.txt"],
  });
  expect(script.seen[2].opening).toMatch(/may be partly done: type "xxx/);
  expect(script.seen[3].results[0].text).toContain("kept");
  expect(pad.text()).toMatch(/^x+!$/);
});

test("when the guard is killed during a call, the call is reported as in doubt and never run again", async () => {
  const { rig, pad } = office;
  const script = watched([[hold(300), type("no")], type("on"), finish()]);
  const task = await rig.start({ goal: "Hold.", open: pad.url }, script);
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  expect(killPart(rig.worker.home, "guard")).toBe(1);

  expect(await task.wait()).toMatchObject({ state: "succeeded", sessions: 1 });
  expect(script.seen[1].results[0]).toMatchObject({
    isError: true,
    text: expect.stringContaining("may be partly done"),
  });
  expect([pad.text(), pad.got("keydown"), pad.got("keyup")]).toEqual(["on", ["Shift"], ["Shift"]]);
});

test.each([
  ["a person is asked", []],
  ["a check settles it", [{ run: "true" }]],
])("when the whole sandbox dies under a call that may have written, %s", async (_, checks) => {
  const { rig, pad } = office;
  const script = watched((request) => (sessionOf(request) === 1 ? [wait(0), hold(300)] : finish()));
  const task = await rig.start({ goal: "Hold.", open: pad.url, checks }, script);
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  killPart(rig.worker.home, "sandbox");

  const { pending } = await task.wait({ pending: true });
  expect(pending?.kind).toBe(checks.length > 0 ? undefined : "stuck");
  if (pending) await task.answer("r1", "It did nothing.");
  expect(await task.wait()).toMatchObject({ state: "succeeded", sessions: 2 });
  expect(script.seen[1].opening).toContain(pending ? "It did nothing." : "run passes");
  expect(pad.got("keydown")).toEqual(["Shift"]);
});
