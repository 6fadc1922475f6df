import { afterEach, expect, test } from "@jest/globals";
import {
  askHuman,
  bash,
  finish,
  inOrder,
  key,
  open,
  requestApproval,
  type,
} from "../../demo/scripted-model/index.js";
import { deskhand, launch } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { startPad } from "../support/pad.js";
import { type Rig, startRig } from "../support/rig.js";
import { killPart } from "../support/victims.js";
import { sessionOf } from "../tasks/office.js";
import { ownersOn, polling } from "./workers.js";

const FORM = '<form action="/save" method="post"><input name="number" autofocus></form>';
const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

async function startFleet(size: number, env: Record<string, string>) {
  const rig = await startRig({ env });
  cleanups.push(() => rig.close());
  const workers = [rig.worker, ...Array.from({ length: size - 1 }, () => rig.addWorker())];
  await Promise.all(workers.map(polling));
  return { rig, workers };
}

/** An app that saves whatever is posted to it, as often as it is posted. */
async function startLedger() {
  const saved: string[] = [];
  const app = await startPad({
    "/": (_, response) => response.end(FORM),
    "/saved": (_, response) => response.end(saved.join()),
    "/save": async (request, response) => {
      saved.push(new URLSearchParams((await request.toArray()).join("")).get("number"));
      response.end("Saved.");
    },
  });
  cleanups.push(() => app.close());
  return { ...app, saved };
}

const waiting = (task) => task.wait({ pending: true });
const start = (rig: Rig, task) => rig.deskhand.start(task);

test("tasks spread over three hosts; when one dies and one freezes, theirs finish on the third and nothing is written twice", async () => {
  const { rig, workers } = await startFleet(3, { DESKHAND_HOST_LOST: "6s", DESKHAND_CAPACITY: "3" });
  const [dead, frozen] = workers;
  const ledger = await startLedger();
  const enter = (text: string) => [open(ledger.url), type(text), key("Return")];
  rig.play((request) => {
    const [number] = /INV-\d/.exec(request.opening);
    const first = [
      [...enter(`${number}a`), bash(`echo ${number}a > entered.txt`)],
      [requestApproval("Enter the second half"), ...enter(`${number}b`)],
      finish(),
    ];
    const later = [
      bash("cat entered.txt"),
      ({ results }) => enter(number + (results[0].text.startsWith(`${number}a`) ? "b" : "a")),
      finish(),
    ];
    return inOrder(sessionOf(request) === 1 ? first : later)(request);
  });
  const numbers = ["INV-1", "INV-2", "INV-3"];
  const tasks = await Promise.all(
    numbers.map((number) =>
      start(rig, {
        goal: `Enter both halves of ${number}.`,
        open: ledger.url,
        tools: ["bash"],
        checks: [{ http: `${ledger.url}/saved`, contains: `${number}b` }],
      }),
    ),
  );
  await Promise.all(tasks.map(waiting));
  const owners = await Promise.all(workers.map(ownersOn));
  expect(owners.map(({ length }) => length)).toEqual([1, 1, 1]);

  await dead.kill();
  killPart(dead.home, "sandbox");
  // Its open polls take the approved batch, which lies in their socket until it wakes.
  process.kill(frozen.pid(), "SIGSTOP");
  for (const { id } of tasks) await rig.temporal.workflow.getHandle(id).signal("approve", { request: "r1" });
  expect(await Promise.all(tasks.map((task) => task.wait()))).toMatchObject(
    tasks.map(({ id }) => ({
      state: "succeeded",
      verified: true,
      files: ["entered.txt"],
      sessions: owners[2].includes(id) ? 1 : 2,
    })),
  );

  expect(await ownersOn(frozen)).toEqual(owners[1]);
  process.kill(frozen.pid(), "SIGCONT");
  await eventually(async () => expect(await ownersOn(frozen)).toEqual([]));
  await frozen.kill("SIGTERM");
  expect(ledger.saved.toSorted()).toEqual(numbers.flatMap((number) => [`${number}a`, `${number}b`]));
}, 300_000);

test("a drained worker finishes its task and takes no other, and a task waits for the host that has its profile", async () => {
  const { rig, workers } = await startFleet(1, { DESKHAND_CAPACITY: "2" });
  const [renewer] = workers;
  const ask = inOrder([askHuman("Ready?"), finish()]);
  const { task: first } = await rig.run({ goal: "Log in.", profile: "erp" }, ask);
  const draining = launch(["drain"], rig.env);
  await eventually(() => expect(renewer.log()).toContain("The worker is draining."));

  const second = await start(rig, { goal: "Go on.", profile: "erp" });
  const other = await start(rig, { goal: "Anything." });
  await eventually(async () => expect((await other.status()).reason).toContain("Waiting for a free desktop"));
  await first.answer("r1", "Yes.");
  expect((await draining.ended).code).toBe(0);
  expect(await eventually(() => renewer.exitCode().toString())).toBe("0");
  expect((await first.status()).state).toBe("succeeded");
  expect(await deskhand(["drain"], rig.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No worker runs"),
  });

  const stranger = rig.addWorker();
  expect(await waiting(other)).toMatchObject({ reason: null });
  await eventually(async () => expect((await second.status()).reason).toContain('has the profile "erp"'));
  renewer.start();
  expect(await waiting(second)).toMatchObject({ reason: null, sessions: 1 });
  expect([await ownersOn(renewer), await ownersOn(stranger)]).toEqual([[second.id], [other.id]]);
});

test("workers on one home share its capacity, stand in for each other, and spare the sandboxes of another Temporal namespace", async () => {
  const { rig } = await startFleet(1, { DESKHAND_CAPACITY: "1" });
  const twin = rig.addWorker(rig.worker.home);
  const { task } = await rig.run({ goal: "Ask." }, inOrder([askHuman("Ready?"), finish()]));
  await polling(twin);
  const queued = await start(rig, { goal: "Ask too." });
  await eventually(async () =>
    expect((await queued.status()).reason).toContain("Waiting for a free desktop"),
  );
  await queued.cancel();

  const namespace = rig.services.queue;
  await rig.temporal.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  await rig.worker.kill("SIGTERM");
  rig.worker.start({ TEMPORAL_NAMESPACE: namespace });
  const { metrics } = await polling(rig.worker);
  expect(await (await fetch(`${metrics}/metrics`)).text()).toMatch(/^deskhand_sandboxes 0$/m);
  await task.answer("r1", "Yes.");
  expect(await task.wait()).toMatchObject({ state: "succeeded", sessions: 1 });
  expect((await queued.wait()).state).toBe("cancelled");
});
