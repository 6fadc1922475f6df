// What one busy desktop costs each part of a fleet, with a model that takes 5 s a turn, and with encryption on.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { click, finish, screenshot } from "../demo/scripted-model/index.js";
import { readStack } from "../settings/stack.js";
import { imagesOf } from "../task/log.js";
import { startRig } from "../test/support/rig.js";
import { testServices } from "../test/support/services.js";
import { processesIn } from "../test/support/victims.js";
import { countGrpcCalls } from "./support/grpc-counter.js";
import { median, seeded, sum } from "./support/numbers.js";
import { cpuMs, megabytes, withDescendants } from "./support/processes.js";
import { table } from "./support/report.js";
import { points, startScenes } from "./support/scenes.js";

const [DESKTOPS, WARM_TURNS, TURNS, MODEL_MS] = [6, 2, 12, 5000];
const CANCELS = 5;

const services = { ...(await testServices()), encryptionKey: "the key of this benchmark" };
const relay = await countGrpcCalls(services.temporal.address);
const [rig, scenes] = await Promise.all([
  startRig({ services, env: { DESKHAND_CAPACITY: `${DESKTOPS}`, TEMPORAL_ADDRESS: relay.address } }),
  startScenes(),
]);
const { parts } = readStack(join(process.env.DESKHAND_TEST_FOLDER!, "shared"))!;
const folders = () =>
  readdirSync(join(rig.worker.home, "sandboxes")).map((name) => join(rig.worker.home, "sandboxes", name));

function measure() {
  const desktops = folders().flatMap((folder) => processesIn(folder).map(({ pid }) => pid));
  const groups = [
    desktops,
    [rig.worker.pid()],
    withDescendants(parts.temporal!.pid),
    withDescendants(parts.store!.pid),
  ];
  return {
    parts: groups.map((pids) => ({ cpu: sum(pids.map(cpuMs)), memory: megabytes(...pids) })),
    heartbeats: relay.count("RecordActivityTaskHeartbeat"),
    activities: relay.count("RespondActivityTaskCompleted"),
  };
}

/** Holds each task until all tasks have reached this point, and then measures. */
function checkpoint() {
  let [count, release] = [0, (_: ReturnType<typeof measure>) => {}];
  const measured = new Promise<ReturnType<typeof measure>>((resolve) => (release = resolve));
  return { measured, reach: () => (++count === DESKTOPS && release(measure()), measured) };
}

const [first, last] = [checkpoint(), checkpoint()];
const point = points(seeded());
rig.play(async ({ turn }) => {
  if (turn === WARM_TURNS + 1) await first.reach();
  if (turn === WARM_TURNS + TURNS + 1) return last.reach().then(() => finish());
  await sleep(MODEL_MS);
  return [click(...point()), screenshot()];
});
const ends = await Promise.all(
  Array.from({ length: DESKTOPS }, async (_, number) => {
    const task = await rig.deskhand.start({ goal: `Check list ${number}.`, open: `${scenes.url}/list` });
    return { status: await task.wait({ pending: true }), log: await task.log() };
  }),
);

const [before, after] = await Promise.all([first.measured, last.measured]);
table(
  `${DESKTOPS} desktops with a browser, ${TURNS} turns each:`,
  ["Part", "CPU a turn, ms", "Memory, MB"],
  ["A desktop with its guard", "The worker", "Temporal", "The store"].map((name, at) => [
    name,
    (after.parts[at]!.cpu - before.parts[at]!.cpu) / (DESKTOPS * TURNS),
    after.parts[at]!.memory / (at === 0 ? DESKTOPS : 1),
  ]),
);

/** Cancels a task while the model is thinking, and times how long the worker takes to hang up on the model. */
async function timeCancel(afterMs: number): Promise<number> {
  let asked: (hungUp: AbortSignal) => void;
  const request = new Promise<AbortSignal>((resolve) => (asked = resolve));
  const task = await rig.start({ goal: "Think." }, ({ signal }) => new Promise(() => asked(signal)));
  const hungUp = once(await request, "abort").then(() => performance.now());
  await sleep(afterMs);
  const began = performance.now();
  await task.cancel();
  await task.wait();
  return (await hungUp) - began;
}
const cancels = [];
// The waits differ, so that the cancels fall at different points between two heartbeats.
for (let at = 0; at < CANCELS; at++) cancels.push(await timeCancel(600 + at * 300));

const events = ends.flatMap(({ log }) => log.map(({ event }) => event));
const later = events.filter((event) => event.kind === "reply").filter(({ turn }) => turn > WARM_TURNS);
const images = events.flatMap(imagesOf);
table(
  "A turn:",
  ["Measure", "Mean"],
  [
    [
      "Input tokens that are not read from the cache",
      sum(later.map(({ usage }) => usage.input + usage.cacheWrite)) / later.length,
    ],
    ["Screenshot, kB", sum(images.map(({ bytes }) => bytes)) / images.length / 1000],
    ["Activities", (after.activities - before.activities) / (DESKTOPS * TURNS)],
    ["Heartbeats that reach Temporal", (after.heartbeats - before.heartbeats) / (DESKTOPS * TURNS)],
  ],
);
table(
  `${CANCELS} cancels during a model call:`,
  ["Measure", "Median", "Longest"],
  [["Until the call is cut off, ms", median(cancels), Math.max(...cancels)]],
);
await Promise.all([rig.close(), scenes.close()]);
relay.close();
if (ends.some(({ status }) => status.state !== "succeeded")) process.exitCode = 1;
