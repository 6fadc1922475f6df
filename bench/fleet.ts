// What one busy desktop costs each part of a fleet, with a model that takes 5 s a turn, and with encryption on.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { click, finish, screenshot } from "../demo/scripted-model/index.js";
import { readStack } from "../settings/stack.js";
import { imagesOf } from "../task/log.js";
import { startRig } from "../test/support/rig.js";
import { testServices } from "../test/support/services.js";
import { processesIn } from "../test/support/victims.js";
import { seeded, sum } from "./support/numbers.js";
import { cpuMs, megabytes, withDescendants } from "./support/processes.js";
import { table } from "./support/report.js";
import { points, startScenes } from "./support/scenes.js";

const [DESKTOPS, WARM_TURNS, TURNS, MODEL_MS] = [6, 2, 12, 5000];

const services = { ...(await testServices()), encryptionKey: "the key of this benchmark" };
const [rig, scenes] = await Promise.all([
  startRig({ services, env: { DESKHAND_CAPACITY: `${DESKTOPS}` } }),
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
  return groups.map((pids) => ({ cpu: sum(pids.map(cpuMs)), memory: megabytes(...pids) }));
}

/** Holds each task until all have come, and measures then. */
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
    (after[at]!.cpu - before[at]!.cpu) / (DESKTOPS * TURNS),
    after[at]!.memory / (at === 0 ? DESKTOPS : 1),
  ]),
);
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
  ],
);
await Promise.all([rig.close(), scenes.close()]);
if (ends.some(({ status }) => status.state !== "succeeded")) process.exitCode = 1;
