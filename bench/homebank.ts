// Transactions go into HomeBank locally, over xrdp and over VNC, through mishaps and bad cells, judged by its own file.
// ROWS is the table's size, MISHAPS their number, and WAY one of local, rdp and vnc, or clicks for only the clicks.
// With RELAY, the local way has no routine, and whoever answers the relay in that folder writes one.
// ROUTINE names a routine's file to use there instead, such as the one that the relay's folder then holds.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { startRelay } from "../relay/index.js";
import { fileOf, rowsOf, tableOf } from "../test/batch/office.js";
import {
  BOOKS,
  HOMEBANK,
  localTask,
  recordTargets,
  remoteTask,
  type Targets,
  type Transaction,
  transactions,
  transactionsIn,
} from "../test/listed-apps/homebank.js";
import { appsFile, SECRETS, startRemoteBooks } from "../test/listed-apps/office.js";
import { startRig } from "../test/support/rig.js";
import { tempFolder } from "../test/support/services.js";
import { killPart } from "../test/support/victims.js";
import { median, quantile, seeded } from "./support/numbers.js";
import { compareClicks } from "./support/remote-clicks.js";
import { percent, progress, table } from "./support/report.js";

const ROWS = Number(process.env.ROWS ?? 100);
const MISHAPS = Number(process.env.MISHAPS ?? 10);
const isWanted = (way: string) => (process.env.WAY ?? way) === way;
const random = seeded();

/** HomeBank rounds the first and caps the second, and the third would leave its field. */
const BAD_CELLS = [{ amount: "-12.345" }, { amount: "-99999999999999.00" }, { memo: "Two\nlines" }];

const WHERE = "It belongs in the account Bank, with its number in the field Info. Save the file.";

async function enter(way: "local" | "rdp" | "vnc", targets: Targets) {
  const good = transactions(ROWS);
  const rows = [...good];
  for (const [at, cell] of BAD_CELLS.entries())
    rows.splice(Math.round(((at + 1) * ROWS) / 4), 0, { ...good[0]!, number: `BAD-${at + 1}`, ...cell });

  const server = way === "local" ? undefined : await startRemoteBooks(way);
  const entries = server ? { erp: server.entry } : { homebank: HOMEBANK };
  const relay = !server && process.env.RELAY ? await startRelay(process.env.RELAY) : undefined;
  const rig = await startRig({
    secrets: SECRETS,
    env: { DESKHAND_APPS: appsFile(entries), ...(!relay && { ANTHROPIC_API_KEY: "" }) },
    model: { now: relay?.now },
  });
  try {
    const written = server ? remoteTask("erp", targets) : localTask(fileOf("books.xhb", BOOKS), targets);
    const routine = relay ? undefined : (!server && process.env.ROUTINE) || written.routine;
    const task = { ...written, routine, goal: `${written.goal} ${WHERE}` };
    if (relay) rig.play(relay.script);
    const batch = await rig.deskhand.startBatch(task, tableOf(rows));
    const killWorker = () => rig.worker.kill().then(() => rig.worker.start());
    const kills = [
      killWorker,
      ...(["sandbox", "guard"] as const).map((part) => () => killPart(rig.worker.home, part)),
    ];
    const mishaps = server ? [server.link.cut, server.link.freeze, server.link.cut, ...kills] : kills;

    let happened = 0;
    for (let status = await batch.status(); status.state === "running"; ) {
      const ended = (await rowsOf(batch)).filter(
        ({ state }) => !["pending", "running"].includes(state),
      ).length;
      if (happened < MISHAPS && ended >= ((happened + 1) * ROWS) / (MISHAPS + 1)) {
        // Somewhere within the next row.
        await sleep(random.int(0, 5000));
        await Promise.resolve(mishaps[happened++ % mishaps.length]!());
        progress(`${way}: ${ended} rows, ${happened} mishaps`);
      }
      await sleep(2000);
      status = await batch.status();
    }

    const { state, reason } = await batch.status();
    progress(`${way}: the batch is ${state}. ${reason ?? ""}`);
    if (state === "waiting" || state === "paused") await batch.cancel().then(() => batch.wait());
    if (relay) {
      const learned = await (await rig.deskhand.records(task)).routine();
      writeFileSync(join(relay.folder, "routine.yaml"), learned?.yaml ?? "");
      progress(`The model took ${rig.model.requests.length} turns.`);
    }
    const results = await rowsOf(batch);
    const out = tempFolder();
    await batch.download(out);
    const saved = server
      ? await server.saved()
      : transactionsIn(readFileSync(join(out, "books.xhb"), "utf8"));
    const ends = await Promise.all(
      results.flatMap(({ task }) => (task ? rig.deskhand.task(task).log() : [])),
    ).then((logs) => logs.map((log) => Date.parse(log.at(-1)!.at)).sort((a, b) => a - b));
    const times = ends.slice(1).map((end, at) => end - ends[at]!);
    return [way, happened, ...judge(good, saved, results), median(times), quantile(times, 0.9)];
  } finally {
    await Promise.all([relay?.close(), rig.close()]);
    server?.close();
  }
}

function judge(good: Transaction[], saved: Transaction[], results: Awaited<ReturnType<typeof rowsOf>>) {
  const copiesOf = (key: string) => saved.filter(({ number }) => number === key).length;
  const once = good.filter(({ number }) => copiesOf(number) === 1).length;
  const twice = good.filter(({ number }) => copiesOf(number) > 1).length;
  const wrong = saved.filter((one) => !good.some((row) => isDeepStrictEqual(row, one))).length;
  const untrue = results.filter(
    ({ key, state }) => state !== "unknown" && ["succeeded", "skipped"].includes(state) !== copiesOf(key) > 0,
  );
  const among = (test: (result: (typeof results)[number]) => boolean) => results.filter(test).length;
  for (const { key, state, reason } of results)
    if (state !== "succeeded") progress(`${key} ${state}: ${reason}`);
  const replayed = among(({ state, by }) => state === "succeeded" && by === "routine");
  if (twice + wrong + untrue.length > 0 || replayed < 0.95 * good.length) process.exitCode = 1;
  const refused = among(({ key, state }) => key.startsWith("BAD") && state === "failed");
  const unknown = among(({ state }) => state === "unknown");
  return [once, twice, wrong, untrue.length, unknown, refused, percent(replayed, good.length)];
}

if (isWanted("clicks")) await compareClicks();
const ways = (["local", "rdp", "vnc"] as const).filter(isWanted);
if (ways.length > 0) {
  const targets = await recordTargets();
  const results = [];
  for (const way of ways) results.push(await enter(way, targets));
  table(
    `${ROWS} transactions and ${BAD_CELLS.length} bad rows into HomeBank. Times are milliseconds from the end of one row to that of the next:`,
    [
      "Way",
      "Mishaps",
      "Once",
      "Twice",
      "Wrong",
      "Untrue states",
      "Unknown",
      "Bad rows failed",
      "Replayed",
      "Median",
      "90th percentile",
    ],
    results,
  );
}
