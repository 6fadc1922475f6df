// How long the console takes to open a long task and a long list, from the request until the page shows them.
import type { Page } from "playwright-core";
import { launchChromium, serveConsole } from "../test/console/console.js";
import { clerk } from "../test/support/clerk.js";
import { startClerkDemo } from "../test/support/clerk-demo.js";
import { startRig } from "../test/support/rig.js";
import { median } from "./support/numbers.js";
import { progress, table } from "./support/report.js";
import { addToList, storeLongTask, withStore } from "./support/stored.js";

const [TURNS, TASKS, ROUNDS] = [2000, 3000, 5];

const demo = await startClerkDemo();
const rig = await startRig({ secrets: demo.secrets });

progress(`Storing ${TURNS} turns`);
const { task: model } = await rig.run({ ...demo.task, approve: {} }, clerk({}));
await withStore(rig.services, (store) => storeLongTask(store("long"), "long", model, TURNS));
progress(`Starting ${TASKS} workflows`);
await addToList(rig.temporal, "listed-", TASKS);

/** The page's own clock, which starts with the navigation, when `selector` first matches a loaded element. */
async function untilShown(page: Page, selector: string): Promise<number> {
  const shown = (wanted: string) => {
    const element = document.querySelector(wanted);
    return (
      element && (!(element instanceof HTMLImageElement) || element.naturalWidth > 0) && performance.now()
    );
  };
  return Number(await (await page.waitForFunction(shown, selector)).jsonValue());
}

progress("Opening the pages");
const browser = await launchChromium();
const rounds: number[][] = [];
let mostImages = 0;
for (let round = 0; round < ROUNDS; round++) {
  // A console that has just started, and a browser profile that has nothing cached.
  const served = await serveConsole(rig.env);
  const visit = async (path: string, ...selectors: string[]) => {
    const page = await browser.newPage();
    let images = 0;
    page.on(
      "request",
      (request) =>
        (mostImages = Math.max(mostImages, (images += Number(request.url().includes("/images/"))))),
    );
    await page.goto(served.link(path), { waitUntil: "commit" });
    const times = [];
    for (const selector of selectors) times.push(await untilShown(page, selector));
    await page.close();
    return times;
  };
  const task = () => visit("/tasks/long", ".stage .screen img", ".timeline[aria-busy=false]");
  rounds.push([...(await visit("/", ".rows li:nth-child(50)")), ...(await task()), ...(await task())]);
  await served.close();
}

const cases = [
  "List of 3,000 tasks: its first page",
  "2,000 turns: the last step and its screenshot",
  "2,000 turns: the whole timeline",
  "The same task again: the last step",
  "The same task again: the whole timeline",
];
table(
  `The console, ${ROUNDS} rounds. Opening the task fetched at most ${mostImages} screenshot.`,
  ["Shown", "Median, ms", "Slowest, ms"],
  cases.map((name, index) => {
    const times = rounds.map((round) => round[index]!);
    return [name, median(times), Math.max(...times)];
  }),
);
await Promise.all([browser.close(), rig.close(), demo.close()]);
