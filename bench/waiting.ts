// What a task costs while it waits for a person to approve a held request.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serveOnLoopback } from "../demo/loopback.js";
import { click, finish } from "../demo/scripted-model/index.js";
import { fileNameFor } from "../sandbox/disk.js";
import { folderAt } from "../sandbox/folder.js";
import { livePid } from "../sandbox/processes.js";
import { processesOf } from "../test/support/desktop.js";
import { startRig } from "../test/support/rig.js";
import { sum } from "./support/numbers.js";
import { cpuMs } from "./support/processes.js";
import { percent, table } from "./support/report.js";

/** A new browser and a new worker have work of their own, such as collecting garbage, which a long wait does not repeat. */
const WARM_UP_MS = 45_000;
const MEASURED_MS = 30_000;

/** Each page sends its request on a click anywhere. */
const PAGES = {
  "A form, with the tab's spinner": `<form method="post"></form>
    <script>onclick = () => document.forms[0].submit()</script>`,
  "A fetch, with the page's spinner": `<body>
    <script>onclick = () => { fetch("/", { method: "POST" }); document.body.innerHTML = "<progress>" }</script>`,
};

const rig = await startRig();
const rows = [];
for (const [name, page] of Object.entries(PAGES)) {
  const site = await serveOnLoopback((_, response) =>
    response.setHeader("content-type", "text/html").end(page),
  );
  const { task, status } = await rig.run(
    { goal: "Pay.", open: site.url, approve: { requests: "writes" } },
    ({ turn }) => (turn === 1 ? [click(600, 400)] : finish()),
  );
  if (!status.pending) throw new Error(`No request was held. ${status.reason}`);
  const sandbox = (await rig.worker.host.list()).find(({ owner }) => owner === task.id)!;
  const folder = folderAt(join(rig.worker.home, "sandboxes", fileNameFor(sandbox.name)));

  /** The CPU time of the desktop with its executor, of the guard and of the worker. */
  const used = () => [
    sum(processesOf(folder).map(({ pid }) => cpuMs(pid))),
    cpuMs(livePid(folder.guardProcess)!),
    cpuMs(rig.worker.pid()),
  ];
  const before = await sleep(WARM_UP_MS).then(used);
  const parts = (await sleep(MEASURED_MS).then(used)).map((ms, part) => ms - before[part]!);
  rows.push([name, ...[...parts, sum(parts)].map((ms) => percent(ms, MEASURED_MS)), "2%"]);
  await task.cancel();
  await task.wait();
  await site.close();
}
table(
  "CPU time while a request is held, as a share of one core:",
  ["The request", "Desktop and executor", "Guard", "Worker", "Total", "Target"],
  rows,
);
await rig.close();
