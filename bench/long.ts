// One task of 2,000 turns: whether it stays flat, and what it costs beside an agent that never prunes.
import { WORKER_MALLOC } from "../cli/stack/worker.js";
import { MODELS } from "../conversation/models.js";
import { promptTokens } from "../conversation/usage.js";
import { click, reply, screenshot } from "../demo/scripted-model/index.js";
import { startRig } from "../test/support/rig.js";
import { runLong, timeoutsIn } from "../test/support/scale.js";
import { mean, median, seeded, sum } from "./support/numbers.js";
import { cpuMs, megabytes } from "./support/processes.js";
import { percent, progress, ratio, table } from "./support/report.js";
import { points, startScenes } from "./support/scenes.js";

const TURNS = 2000;
const MODEL = "claude-opus-5-6";
/** About 150 tokens. */
const NARRATION =
  "The row is marked and its figures agree with the heading, so I go on to the next one. ".repeat(7);

const point = points(seeded());
// The worker gets the memory settings that `deskhand up` and the Docker image give it.
const env = { NODE_OPTIONS: "--max-semi-space-size=2", MALLOC_ARENA_MAX: "2", ...WORKER_MALLOC };
const [rig, scenes] = await Promise.all([startRig({ env }), startScenes()]);
const worker: { memory: number; cpu: number }[] = [];
const file = { open: `${scenes.url}/list`, model: MODEL };
const { status, sessions, histories, cachedShare } = await runLong(rig, file, TURNS, (turn) => {
  worker[turn - 1] = { memory: megabytes(rig.worker.pid()), cpu: cpuMs(rig.worker.pid()) };
  if (turn % 200 === 0) progress(`Turn ${turn}`);
  return reply(NARRATION, click(...point()), screenshot());
});
await Promise.all([rig.close(), scenes.close()]);

const { requests, refusals } = rig.model;
const turns = sessions
  .flatMap(({ replies, historyBytes }) =>
    replies.map(({ usage }) => ({ usage, history: historyBytes / replies.length })),
  )
  .map((turn, at) => ({
    ...turn,
    ms: requests[at + 1] && requests[at + 1]!.lastByteAt! - requests[at]!.endedAt!,
    ...worker[at],
  }));
const usd = (stretch: typeof turns) => sum(stretch.map(({ usage }) => usage.usd));

table(
  `${status.turns} turns in ${status.sessions} sessions, ${status.state}; ${refusals.length} refused requests, ` +
    `${timeoutsIn(histories).length} time-outs, ${percent(cachedShare, 1)} of input tokens read from cache:`,
  [
    "Turns",
    "Median overhead, ms",
    "Worker's CPU, ms a turn",
    "Worker, MB",
    "History, bytes a turn",
    "Cents a turn",
  ],
  [0, 1, 2, 3, 4].map((fifth) => {
    const [from, to] = [(fifth * TURNS) / 5, ((fifth + 1) * TURNS) / 5];
    const stretch = turns.slice(from, to);
    const known = (field: string) => stretch.map((turn) => turn[field]!).filter(Boolean);
    const cpu = (known("cpu").at(-1) - known("cpu")[0]) / stretch.length;
    const cents = (100 * usd(stretch)) / stretch.length;
    return [
      `${from + 1} to ${to}`,
      median(known("ms")),
      cpu,
      median(known("memory")),
      mean(known("history")),
      cents,
    ];
  }),
);

/** It starts from our first request, grows by what a turn adds to ours, and reads all the rest from the cache. */
function neverPruning(count: number): number {
  const { prices } = MODELS.get(MODEL)!;
  const [first, ...later] = sessions[0].replies.slice(0, -1).map(({ usage }) => usage);
  const growth = (promptTokens(later.at(-1)) - promptTokens(first)) / later.length;
  const turn = (at: number) =>
    (promptTokens(first) + at * growth) * prices.cacheRead +
    growth * prices.cacheWrite +
    first.output * prices.output;
  return first.usd + sum(Array.from({ length: count - 1 }, (_, at) => turn(at))) / 1e6;
}
table(
  `Dollars at the prices of ${MODEL}:`,
  ["Turns", "Deskhand", "Caching and never pruning", "Cheaper by"],
  // The other agent would end at the API's limit of images.
  [MODELS.get(MODEL)!.images, TURNS].map((count) => {
    const ours = usd(turns.slice(0, count));
    return [count, ours, neverPruning(count), ratio(neverPruning(count), ours)];
  }),
);
if (status.state !== "succeeded" || refusals.length > 0) process.exitCode = 1;
