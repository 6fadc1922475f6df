// What a turn adds to the model's time, in Chromium and in Calc, beside the baseline on the same display.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as XLSX from "@e965/xlsx";
import { type Call, click, key, open, screenshot, type, zoom } from "../demo/scripted-model/index.js";
import type { Region } from "../task/action.js";
import { startRig } from "../test/support/rig.js";
import { type Baseline, startBaseline } from "./support/baseline.js";
import { median, quantile, seeded } from "./support/numbers.js";
import { type Puppet, startPuppet } from "./support/puppet.js";
import { progress, ratio, table } from "./support/report.js";
import { now, points, startScenes, workbook } from "./support/scenes.js";

const random = seeded();
const point = points(random);
const [rig, scenes] = await Promise.all([startRig(), startScenes()]);
const rows: (string | number)[][] = [];

async function repeat(times: number, measure: () => Promise<number>): Promise<number[]> {
  const all: number[] = [];
  while (all.length < times) all.push(await measure());
  return all;
}

/** `desk` is the part of our time that the log puts down to the actions, the wait, the capture and the encoding. */
function compare(measure: string, ours: { ms: number[]; desk?: number }, theirs: number[], target: string) {
  const [us, them] = [median(ours.ms), median(theirs)];
  const p95 = ours.ms.length >= 10 ? quantile(ours.ms, 0.95) : "";
  rows.push([measure, us, p95, ours.desk ?? "", them, ratio(them, us), target]);
}

async function turns(puppet: Puppet, times: number, calls: () => Call[]) {
  const ms = await repeat(times, async () => (await puppet.turn(...calls())).ms);
  const logged = (await puppet.task.log()).flatMap(({ event }) =>
    event.kind === "results" ? [event.ms] : [],
  );
  return { ms, desk: median(logged.slice(-times)) };
}

function region(): Region {
  const [x, y] = [random.int(0, 800), random.int(100, 500)];
  return [x, y, x + 400, y + 250];
}

/** `before` brings up the screen of each kind of click. The baseline takes as long on any. */
async function clicks(puppet: Puppet, baseline: Baseline, kinds: [where: string, before: Call[]][]) {
  const slow = await repeat(3, () => baseline.click(point(), 2));
  const quick = await repeat(5, () => baseline.click(point(), 0.5));
  for (const [where, before] of kinds) {
    progress(`Clicks ${where}`);
    await puppet.turn(...before, screenshot());
    const ours = await turns(puppet, 20, () => [click(...point()), screenshot()]);
    compare(`Click and screenshot ${where}; baseline 2 s`, ours, slow, where.includes("Calc") ? "8x" : "15x");
    compare("The same; baseline 0.5 s", ours, quick, "");
  }
}

async function looks(app: string, puppet: Puppet, baseline: Baseline) {
  const scrots = await repeat(10, baseline.screenshot);
  compare(`Screenshot of ${app}`, await turns(puppet, 10, () => [screenshot()]), scrots, "");
  compare(`Zoom on ${app}`, await turns(puppet, 10, () => [zoom(...region())]), scrots, "");
}

/** It begins with a letter, so that Calc takes it as text. */
const ascii = () => `x${String.fromCharCode(...Array.from({ length: 998 }, () => random.int(32, 127)))}x`;

function expectText(typed: string, got: string) {
  if (got !== typed) throw new Error(`The app has ${JSON.stringify(got)} for ${JSON.stringify(typed)}.`);
}

async function typeInChromium(puppet: Puppet, baseline: Baseline) {
  await puppet.turn(open(`${scenes.url}/note`));
  /** `start` types and says when it began. The end is when the page reports the text. */
  async function untilReported(start: (text: string) => Promise<number>) {
    const [text, reported] = [ascii(), scenes.typed()];
    const began = await start(text);
    expectText(text, (await reported).text);
    return (await reported).at - began;
  }
  const ours = await repeat(3, () =>
    untilReported(async (text) => (await puppet.turn(type(text))).repliedAt),
  );
  const theirs = await untilReported((text) => baseline.type(text).then((ms) => now() - ms));
  compare("1,000 characters into Chromium", { ms: ours }, [theirs], "6x");
}

/** Calc does not say when it has a text, so ours runs to the next request, and the baseline's to xdotool's exit. */
async function typeInCalc(puppet: Puppet, baseline: Baseline) {
  const texts = [ascii(), ascii(), ascii()];
  const ours: number[] = [];
  await puppet.turn(key("ctrl+Home"));
  for (const text of texts) ours.push((await puppet.turn(type(`${text}\n`))).ms);
  await puppet.turn(key("ctrl+s"));
  const { Ledger: saved } = XLSX.read(readFileSync(join(puppet.folder.work, "ledger.xlsx"))).Sheets;
  for (const [row, text] of texts.entries()) expectText(text, saved![`A${row + 1}`].v);
  compare("1,000 characters into Calc", { ms: ours }, [await baseline.type(`${ascii()}\n`)], "6x");
}

const EMPTY_CELLS = [key("ctrl+End"), key("Home"), key("Page_Down"), key("Page_Down")];
const APPS = [
  {
    app: "Chromium",
    file: { open: `${scenes.url}/list` },
    kinds: [["in Chromium", []]],
    typing: typeInChromium,
  },
  {
    app: "Calc",
    file: { files: [workbook()], open: "ledger.xlsx" },
    kinds: [
      ["on empty cells in Calc", EMPTY_CELLS],
      ["on filled cells in Calc", [key("ctrl+Home")]],
    ],
    typing: typeInCalc,
  },
];
for (const { app, file, kinds, typing } of APPS) {
  const puppet = await startPuppet(rig, { ...file, session: { turns: 100 } });
  const baseline = await startBaseline(puppet);
  await clicks(puppet, baseline, kinds);
  await looks(app, puppet, baseline);
  await typing(puppet, baseline);
  baseline.close();
  await puppet.close();
}
table(
  "A turn, in milliseconds:",
  ["Measure", "Median", "95th percentile", "At the desktop", "Baseline", "Faster by", "Target"],
  rows,
);
await Promise.all([rig.close(), scenes.close()]);
