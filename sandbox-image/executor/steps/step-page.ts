import type { Frame, Locator, Page } from "playwright-core";
import { describeTarget, type Target } from "../../../task/routine.js";
import type { KeyPacing } from "../key-pacing.js";
import { untilIdle } from "./dom/activity.js";
import { distances, type Inspected, inspect } from "./dom/elements.js";
import type { Exchanges } from "./exchanges.js";
import { StepBlocked } from "./obstacle.js";

/** As long as a person would wait for a page. */
export const PAGE_MS = 30_000;

/**
 * How long an idle page is given to change, since it may be waiting for something that we cannot see, such as a worker.
 */
const LATE_MS = 3000;

export interface Match extends Inspected {
  locator: Locator;
  frame: Frame;
}

interface Search {
  /** The element is about to be used, so it is scrolled into view. */
  use?: boolean;
  hidden?: boolean;
}

/** A browser tab during one step. It finds targets in the tab, and waits for the tab to settle. */
export class StepPage {
  /** Whether the step has waited for the page, which may therefore have changed. */
  hasWaited = false;

  constructor(
    readonly page: Page,
    readonly exchanges: Exchanges,
    readonly keys: KeyPacing,
    readonly signal: AbortSignal,
  ) {}

  /**
   * Waits until no request is open and every frame has been idle for `frames` animation frames, or longer if it was
   * active.
   */
  async settle(frames: number): Promise<void> {
    const { page, exchanges, signal } = this;
    this.hasWaited = true;
    const deadline = performance.now() + PAGE_MS;
    while (performance.now() < deadline && !page.isClosed()) {
      const before = exchanges.count;
      await exchanges.untilAnswered(PAGE_MS, signal);
      const { count } = exchanges;
      // The page gets one animation frame in which to act on the responses.
      if (count !== before) frames = Math.max(frames, 1);
      // A frame that navigates meanwhile gives no answer.
      const resting = page.frames().map((frame) =>
        frame.evaluate(untilIdle, frames).then(
          () => true,
          () => frame.isDetached(),
        ),
      );
      const rested = await exchanges.unlessHeld(Promise.all(resting), deadline - performance.now(), signal);
      if (exchanges.isHeld) return;
      await exchanges.untilAnswered(PAGE_MS, signal);
      if (exchanges.count === count && rested?.every(Boolean)) return;
      frames = 1;
    }
  }

  /** Retries `look` until it returns something, for as long as an idle page may still change. */
  async retryUntilFound<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
    for (const deadline = performance.now() + LATE_MS; ; await this.settle(2)) {
      const found = await look();
      const isOver = performance.now() > deadline || this.page.isClosed() || this.exchanges.isHeld;
      if (found !== undefined || isOver) return found;
    }
  }

  /** The one element that a target names, ready for use. */
  async one(target: Target, search: Search = {}): Promise<Match> {
    let matches: Match[] = [];
    const match = await this.retryUntilFound(async () => {
      matches = await this.all(target, { use: true, ...search });
      return matches.length === 1 && !matches[0]?.whyUnusable ? matches[0] : undefined;
    });
    if (match) return match;
    const what = describeTarget(target);
    if (matches[0]?.whyUnusable)
      throw new StepBlocked("unusable", `Could not use ${what}, which ${matches[0].whyUnusable}.`);
    if (matches.length === 0) throw new StepBlocked("missing", `The page does not show ${what}.`);
    throw new StepBlocked(
      "ambiguous",
      `The page shows ${what} ${matches.length} times. Add "near" or "within".`,
    );
  }

  /** Every element that a target names, in any frame. */
  async all(target: Target, search: Search = {}): Promise<Match[]> {
    const scopes = target.within
      ? await Promise.all((await this.all(target.within)).map(insideOf))
      : this.page.frames().map((frame) => ({ frame, scope: frame }));
    const found = await Promise.all(
      scopes.map(({ frame, scope }) => matchesIn(frame, scope, target, search)),
    );
    const nearest = Math.min(...found.flat().map(({ distance }) => distance));
    return found.flat().filter(({ distance }) => distance === nearest);
  }
}

async function insideOf({ locator, frame, isFrame }: Match) {
  const inner = isFrame ? await (await locator.elementHandle())?.contentFrame() : undefined;
  return inner ? { frame: inner, scope: inner } : { frame, scope: locator };
}

async function matchesIn(
  frame: Frame,
  scope: Frame | Locator,
  target: Target,
  { use = false, hidden }: Search,
) {
  const every = locatorOf(scope, target);
  const locator = hidden ? every : every.filter({ visible: true });
  try {
    const away = target.near ? await distancesFrom(frame, target.near, locator) : undefined;
    const only = away && away.indexOf(Math.min(...away));
    const elements = await locator.evaluateAll(inspect, use);
    if (elements.length === 0 || !(hidden || (await isShown(frame)))) return [];
    // `inspect` tests usability only for a single element, so the nearest match is inspected again by itself.
    if (use && only !== undefined && elements.length > 1)
      elements.splice(only, 1, ...(await locator.nth(only).evaluateAll(inspect, true)));
    return elements
      .map((element, index) => ({
        ...element,
        frame,
        locator: elements.length === 1 ? locator : locator.nth(index),
        distance: away ? (away[index] ?? FAR) : 0,
      }))
      .filter(({ distance }) => distance < FAR);
  } catch (error) {
    if (/Execution context was destroyed|detached/.test(String(error))) return [];
    throw error;
  }
}

/** What `distances` gives where there is no anchor. */
const FAR = 1e6;

async function distancesFrom(frame: Frame, text: string, locator: Locator): Promise<number[]> {
  const anchors = await frame.getByText(text, { exact: true }).filter({ visible: true }).elementHandles();
  return locator.evaluateAll(distances, anchors).finally(() => {
    for (const anchor of anchors) anchor.dispose().catch(() => {});
  });
}

function locatorOf(scope: Frame | Locator, { role, name, label, text, css }: Target): Locator {
  if (label !== undefined) return scope.getByLabel(label, { exact: true });
  if (text !== undefined) return scope.getByText(text, { exact: true });
  if (css !== undefined) return scope.locator(`css=${css}`);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- A role that Playwright does not know matches nothing.
  return scope.getByRole(role as Parameters<Frame["getByRole"]>[0], { name, exact: true });
}

async function isShown(frame: Frame): Promise<boolean> {
  const parent = frame.parentFrame();
  if (!parent) return true;
  const element = await frame.frameElement();
  const visible = await element.isVisible().finally(() => element.dispose());
  return visible && isShown(parent);
}
