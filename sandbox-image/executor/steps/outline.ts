import type { Frame, JSHandle } from "playwright-core";
import type { Target } from "../../../task/routine.js";
import { within } from "../../waiting.js";
import { SURVEY, type Survey } from "./dom/survey.js";
import { type Item, type Omitted, writeOutline } from "./outline-text.js";
import type { StepPage } from "./step-page.js";

/** A frame that has not answered by then is left out, so that an advertisement cannot hold up the page. */
const FRAME_MS = 3000;

/** How many targets are tried for an element, since another frame may have a match for the best one. */
const CHOICES = 8;

type Described = ReturnType<Survey["describe"]>;

interface Surveyed extends Described {
  handle: JSHandle<Survey>;
}

/** Describes the page's text, controls and tables for the model, each with a target that matches only it. */
export async function outline(stepPage: StepPage): Promise<string> {
  const { page } = stepPage;
  const frames = new Map<Frame, Surveyed>();
  const choices = page.frames().length > 1 ? CHOICES : 1;
  const add = async (frame: Frame) => void frames.set(frame, await survey(frame, choices));
  const inner = page.frames().filter((frame) => frame !== page.mainFrame());
  try {
    // A page that navigates meanwhile gives no answer, so it is surveyed again once it has settled.
    const main = add(page.mainFrame()).catch(() => stepPage.settle(1).then(() => add(page.mainFrame())));
    await Promise.all([main, within(FRAME_MS, Promise.allSettled(inner.map(add)))]);
    const omitted: Omitted = {};
    const items = await itemsIn(page.mainFrame(), undefined, frames, omitted);
    const isModal = frames.get(page.mainFrame())?.isModal ?? false;
    return writeOutline({ title: await page.title(), url: page.url(), isModal, items, omitted });
  } finally {
    for (const { handle } of frames.values()) handle.dispose().catch(() => {});
  }
}

async function survey(frame: Frame, choices: number): Promise<Surveyed> {
  const handle = await frame.evaluateHandle<Survey>(SURVEY);
  // Playwright transfers one string far faster than many small objects.
  const json = await handle.evaluate((own, count) => JSON.stringify(own.describe(count)), choices);
  const described: Described = JSON.parse(json);
  return { ...described, handle };
}

/** A frame's items, with those of the frames inside it in their places. `scope` is the frame's own target. */
async function itemsIn(
  frame: Frame,
  scope: Target | undefined,
  frames: Map<Frame, Surveyed>,
  omitted: Omitted,
): Promise<Item[]> {
  const own = frames.get(frame);
  const count = (kind: string, more = 1) => (omitted[kind] = (omitted[kind] ?? 0) + more);
  if (!own) {
    count("frame");
    return [];
  }
  for (const [kind, more] of Object.entries(own.omitted)) count(kind, more);
  const others = [...frames.values()].filter((other) => other !== own);
  const isTaken = await takenIn(others, own);

  const items: Item[] = [];
  for (const [index, { content, targets, isInTable }] of own.items.entries()) {
    const [best] = targets;
    const target =
      best && scope && isTaken(best) ? inside(best, scope) : targets.find((one) => !isTaken(one));
    if (content.kind !== "frame") {
      if (target || "text" in content || content.kind === "row") items.push({ content, target, isInTable });
      else count(content.kind);
      continue;
    }
    const element = await own.handle.evaluateHandle((one, at) => one.elementAt(at), index);
    const child = await element.asElement()?.contentFrame();
    await element.dispose();
    if (child) items.push(...(await itemsIn(child, target, frames, omitted).catch(() => [])));
  }
  return items;
}

/** Returns a function that tells whether one of a frame's targets also matches in another frame. */
async function takenIn(others: Surveyed[], { items }: Surveyed): Promise<(target: Target) => boolean> {
  const asked = items.flatMap(({ content, targets }) =>
    targets.map((target) => ({ target, hidden: "states" in content && content.states.includes("hidden") })),
  );
  const asking = others.map(({ handle }) =>
    handle
      .evaluate((other, json) => {
        const list: typeof asked = JSON.parse(json);
        return list.flatMap(({ target, hidden }, at) => (other.matches(target, hidden) ? at : []));
      }, JSON.stringify(asked))
      .catch(() => []),
  );
  const answers = await Promise.all(asking.map((answer) => within(FRAME_MS, answer)));
  const taken = new Set(answers.flatMap((places) => places?.map((at) => asked[at]?.target) ?? []));
  return (target) => taken.has(target);
}

function inside(target: Target, scope: Target): Target {
  return { ...target, within: target.within ? inside(target.within, scope) : scope };
}
