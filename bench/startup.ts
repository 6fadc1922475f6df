// From `deskhand run` to the first request with the browser open, and what the stack and a desktop hold when idle.
import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { finish, startScriptedModel } from "../demo/scripted-model/index.js";
import { folderAt } from "../sandbox/folder.js";
import { livePid } from "../sandbox/processes.js";
import { packageFile } from "../settings/package.js";
import { processesOf } from "../test/support/desktop.js";
import { BASE_ENV, tempFolder } from "../test/support/services.js";
import { median } from "./support/numbers.js";
import { megabytes, withDescendants } from "./support/processes.js";
import { figure, table } from "./support/report.js";
import { now, startScenes } from "./support/scenes.js";

/** Long enough for a process to finish starting, and too short for V8 to give its garbage back. */
const IDLE_MS = 3000;

const requests = new EventEmitter();
const model = await startScriptedModel({
  script: () => new Promise((answer) => requests.emit("request", answer)),
});
const scenes = await startScenes();
const home = tempFolder();
const env = {
  ...BASE_ENV,
  DESKHAND_HOME: home,
  ANTHROPIC_BASE_URL: model.url,
  ANTHROPIC_API_KEY: model.apiKey,
};
const deskhand = (...args: string[]) =>
  promisify(execFile)(process.execPath, [packageFile("dist/cli/main.js"), ...args], { env });

/** Runs a task, and `meanwhile` while its first request is open. Returns the seconds until that request. */
async function run(flags: string[], meanwhile = async () => {}): Promise<number> {
  const began = now();
  const command = deskhand("run", "Look.", ...flags);
  const [answer] = await Promise.race([once(requests, "request"), command.then(() => [])]);
  const seconds = (model.requests.at(-1)!.lastByteAt! - began) / 1000;
  await meanwhile();
  answer(finish());
  await command;
  return seconds;
}

const memory: (string | number)[][] = [];
async function weighStack(when: string) {
  const pids: Record<string, number> = JSON.parse((await deskhand("up", "--json")).stdout).pids;
  await sleep(IDLE_MS);
  const groups = Object.entries(pids).map(([name, pid]) => ({
    name,
    pids: ["temporal", "store"].includes(name) ? withDescendants(pid) : [pid],
  }));
  const parts = groups.map(({ name, pids }) => `${name} ${figure(megabytes(...pids))}`);
  memory.push([
    `The stack, ${when}`,
    megabytes(...groups.flatMap(({ pids }) => pids)),
    parts.join(", "),
    450,
  ]);
}
async function weighDesktop(what: string, target: number | "") {
  await sleep(IDLE_MS);
  const folder = folderAt(join(home, "sandboxes", readdirSync(join(home, "sandboxes"))[0]!));
  const guard = megabytes(livePid(folder.guardProcess)!);
  const desktop = megabytes(...processesOf(folder).map(({ pid }) => pid));
  memory.push([what, desktop + guard, `desktop ${figure(desktop)}, guard ${figure(guard)}`, target]);
}

const browser = ["--open", `${scenes.url}/list`];
const first = await run(browser);
const [down, up]: number[][] = [[], []];
while (down!.length < 3) {
  await deskhand("down");
  down!.push(await run(browser));
  up!.push(await run(browser));
}
await deskhand("down");
await weighStack("just started");
await run([], () => weighDesktop("A desktop with its guard", 200));
await run(browser, () => weighDesktop("The same with Chromium open", ""));
await weighStack("after two tasks");
await deskhand("down");

table(
  "Seconds from `deskhand run` to the first request, with a page open in Chromium:",
  ["The stack", "Seconds", "Target"],
  [
    ["Up, median of 3", median(up!), 2.5],
    ["Down, median of 3", median(down!), 6],
    ["Never started before", first, 6],
  ],
);
table("Idle memory, in MB:", ["What", "Total", "Parts", "Target"], memory);
await Promise.all([model.close(), scenes.close()]);
