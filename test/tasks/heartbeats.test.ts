import { once } from "node:events";
import { afterEach, expect, jest, test } from "@jest/globals";
import { MockActivityEnvironment } from "@temporalio/testing";
import { heartbeatSiblings, noteForRetry } from "../../activities/heartbeats.js";
import { intercept } from "../../activities/interceptor.js";
import { gate, useOffice } from "./office.js";

const office = useOffice();
afterEach(() => void jest.useRealTimers());

/** Starts an activity that runs until `end`, and collects the details of its heartbeats. */
async function startActivity(runId: string, work = () => {}) {
  const info = { heartbeatTimeoutMs: 9000, workflowExecution: { workflowId: "task", runId } };
  const environment = new MockActivityEnvironment(info, { interceptors: [intercept] });
  const heartbeats: unknown[] = [];
  environment.on("heartbeat", (details) => heartbeats.push(details));
  const [began, ended] = [gate(), gate()];
  const result = environment.run(() => (work(), began.open(), ended.opened));
  await began.opened;
  return { heartbeats, end: () => (ended.open(), result) };
}

test("an activity heartbeats three times in each timeout, sends its first note early, and stops at its end", async () => {
  jest.useFakeTimers();
  const [plain, noting] = [await startActivity("a"), await startActivity("a", () => noteForRetry("spent"))];
  jest.advanceTimersByTime(500);
  expect([plain.heartbeats, noting.heartbeats]).toEqual([[], ["spent"]]);
  jest.advanceTimersByTime(8500);
  await Promise.all([plain.end(), noting.end()]);
  jest.advanceTimersByTime(60_000);
  expect(plain.heartbeats).toHaveLength(3);
  expect(noting.heartbeats).toEqual(["spent", "spent", "spent"]);
});

test("a request for a heartbeat reaches the activities of that workflow alone", async () => {
  jest.useFakeTimers();
  const all = [
    await startActivity("a"),
    await startActivity("b"),
    await startActivity("a", heartbeatSiblings),
  ];
  await Promise.all(all.map(({ end }) => end()));
  expect(all.map(({ heartbeats }) => heartbeats.length)).toEqual([1, 0, 0]);
});

test("a cancel is sent to the worker that is asking the model, which hangs up", async () => {
  const { rig } = office;
  rig.addWorker();

  async function cancelDuringReply() {
    const asked = gate();
    let hungUp: Promise<unknown>;
    const task = await rig.start({ goal: "Think." }, ({ signal }) => {
      hungUp = once(signal, "abort");
      asked.open();
      return new Promise(() => {});
    });
    await asked.opened;
    const workflow = rig.temporal.workflow.getHandle(task.id);
    const [{ lastWorkerIdentity }] = (await workflow.describe()).raw.pendingActivities!;
    await workflow.cancel();
    await hungUp!;
    expect(await task.wait()).toMatchObject({ state: "cancelled" });
    const [{ events }] = await rig.histories(task.id);
    const sentTo = events!
      .map((event) => event.activityTaskScheduledEventAttributes)
      .find((activity) => activity?.activityType?.name === "heartbeatNow")?.taskQueue?.name;
    return { sentTo, thinker: lastWorkerIdentity!.split(" ")[1] };
  }

  // A regular heartbeat may happen to come first, and then there is nothing left to send.
  let seen = await cancelDuringReply();
  for (let tries = 1; !seen.sentTo && tries < 5; tries++) seen = await cancelDuringReply();
  expect(seen.sentTo).toBe(seen.thinker);
});
