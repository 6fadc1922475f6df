// How long the console takes to open a long task, a long list and a long batch, from the request until the page shows them.
import type { Page } from "playwright-core";
import { invoices, tableOf, uniqueName } from "../test/batch/office.js";
import { launchChromium, serveConsole } from "../test/console/console.js";
import { CLERK_GOAL, clerk } from "../test/support/clerk.js";
import { startClerkDemo } from "../test/support/clerk-demo.js";
import { startRig } from "../test/support/rig.js";
import { median } from "./support/numbers.js";
import { progress, table } from "./support/report.js";
import { addToList, storeFailures, storeLongTask, withStore } from "./support/stored.js";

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

/** Which rows have failed, by their index and the size of the table. */
const FAILURES = {
  "The last row has failed": (index: number, rows: number) => index === rows - 1,
  "Every tenth row has failed": (index: number) => index % 10 === 9,
  "Every hundredth row has failed": (index: number) => index % 100 === 99,
};

async function endedBatch(
  rows: number,
  hasFailed: (index: number, rows: number) => boolean,
): Promise<string> {
  const task = { name: uniqueName(), goal: CLERK_GOAL, approve: { requests: "writes" as const } };
  const batch = await rig.deskhand.startBatch(task, tableOf(invoices(rows)), {
    key: "number",
    allowTwins: true,
  });
  await batch.wait({ pending: true });
  await withStore(rig.services, (store) => storeFailures(store(batch.id), rows, hasFailed));
  await batch.cancel();
  await batch.wait();
  return batch.id;
}

/** The milliseconds until a batch's rows are shown, and then from a click on "failed" until only those are. */
async function openAndFilter(id: string): Promise<number[]> {
  const served = await serveConsole(rig.env);
  const page = await browser.newPage();
  await page.goto(served.link(`/tasks/${id}`), { waitUntil: "commit" });
  const opened = await untilShown(page, ".sheet .badge.succeeded");
  const clicked = await page
    .getByRole("button", { name: /^failed/i })
    .evaluate((button: HTMLElement) => (button.click(), performance.now()));
  const filtered = (await untilShown(page, ".sheet tr:first-child .badge.failed")) - clicked;
  await Promise.all([page.close(), served.close()]);
  return [opened, filtered, opened + filtered];
}

progress("Opening batches of 100 and 10,000 rows");
const batches: (string | number)[][] = [];
for (const [name, hasFailed] of Object.entries(FAILURES)) {
  const [small, large] = [await endedBatch(100, hasFailed), await endedBatch(10_000, hasFailed)];
  const times: number[][][] = [];
  for (let round = 0; round < ROUNDS; round++)
    times.push([await openAndFilter(small), await openAndFilter(large)]);
  for (const [step, what] of ["opens", "filters", "both"].entries()) {
    const [few = 0, many = 0] = [0, 1].map((size) => median(times.map((round) => round[size]![step]!)));
    batches.push([`${name}: ${what}`, few, many, many / few]);
  }
}
table(`A batch, medians of ${ROUNDS} rounds.`, ["Case", "100 rows, ms", "10,000 rows, ms", "Ratio"], batches);
await Promise.all([browser.close(), rig.close(), demo.close()]);
