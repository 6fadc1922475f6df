// How often a screenshot shows a screen that then still changes: ours, and the baseline's of the very same action.
import { spawn } from "node:child_process";
import { on } from "node:events";
import { statSync, watch } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { changedPixels } from "../activities/screen-diff.js";
import { screenshot } from "../demo/scripted-model/index.js";
import type { Action } from "../task/action.js";
import type { Pixels } from "../task/screen.js";
import { startRig } from "../test/support/rig.js";
import { OFFICE_ACTIONS } from "./stale/office.js";
import { startWeb, WEB_ACTIONS } from "./stale/web.js";
import { type Baseline, startBaseline } from "./support/baseline.js";
import { mean, median, seeded } from "./support/numbers.js";
import { type Puppet, startPuppet } from "./support/puppet.js";
import { progress, table } from "./support/report.js";
import { workbook } from "./support/scenes.js";

/** After a click xdotool takes this long to exit, and only then does the baseline's sleep begin. */
const XDOTOOL_MS = 100;
/** The screen counts as final this long after the last of the three screenshots. */
const FINAL_MS = 900;
/** More than a caret and the error of 256 colours, and less than a word. */
const STALE_PIXELS = 150;
/** Chromium's link bubble fades in and out down there. */
const BUBBLE_ROWS = 24;

async function decode(image: Buffer): Promise<Pixels> {
  const { data, info } = await sharp(image).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  return { pixels: data, width: info.width, height: info.height };
}

/** Resolves when the guard records its next call as done, which is when the input has been given. */
async function inputGiven({ folder }: Puppet): Promise<void> {
  const watcher = watch(folder.journal);
  for await (const [, name] of on(watcher, "change")) {
    if (statSync(join(folder.journal, name), { throwIfNoEntry: false })?.size) return watcher.close();
  }
}

async function trial(puppet: Puppet, baseline: Baseline, action: Action) {
  const theirs = inputGiven(puppet).then(async () => {
    const later = sleep(XDOTOOL_MS + 2000);
    const early = await sleep(XDOTOOL_MS + 500).then(baseline.capture);
    return [early, await later.then(baseline.capture)];
  });
  const { ms, view } = await puppet.turn(action, ...(action.action === "open" ? [] : [screenshot()]));
  const shots = [view.screenshot!, ...(await theirs)];
  const final = await sleep(FINAL_MS).then(baseline.capture).then(decode);
  const stale = await Promise.all(
    shots.map(async (shot) => {
      const changed = changedPixels(await decode(shot), final, [
        0,
        0,
        final.width,
        final.height - BUBBLE_ROWS,
      ]);
      return changed > STALE_PIXELS;
    }),
  );
  return { ms, stale };
}

const rig = await startRig();
const rows = [];
for (const loops of [availableParallelism(), 0]) {
  const web = await startWeb(seeded());
  const puppet = await startPuppet(rig, { open: web.url, files: [workbook()], session: { turns: 200 } });
  const baseline = await startBaseline(puppet);
  // Each in a session of its own, so that it gets as much of a core as the whole desktop does.
  const busy = Array.from({ length: loops }, () =>
    spawn("bash", ["-c", `while [[ -d /proc/${process.pid} ]]; do :; done`], {
      stdio: "ignore",
      detached: true,
    }),
  );
  const trials = [];
  for (const [name, action] of [...Array(4).fill(WEB_ACTIONS).flat(), ...OFFICE_ACTIONS]) {
    trials.push(await trial(puppet, baseline, action));
    if (trials.at(-1).stale[0]) progress(`With ${loops} busy loops, ours is stale after ${name}`);
  }
  for (const loop of busy) loop.kill();
  baseline.close();
  await puppet.close();
  web.close();

  const counts = [0, 1, 2].map((whose) => trials.filter(({ stale }) => stale[whose]).length);
  const times = trials.map(({ ms }) => ms);
  rows.push([loops, loadavg()[1]!, trials.length, ...counts, median(times), mean(times)]);
}
table(
  "Stale frames (target: no more than after 2 s):",
  [
    "Busy loops",
    "Load",
    "Actions",
    "Deskhand",
    "After 0.5 s",
    "After 2 s",
    "Our median turn, ms",
    "Our mean turn, ms",
  ],
  rows,
);
await rig.close();
