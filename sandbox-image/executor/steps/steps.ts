import type { Frame, Page } from "playwright-core";
import type { Action } from "../../../task/action.js";
import { InputError, messageOf } from "../../../task/errors.js";
import {
  type Fence,
  isReadOnlyStep,
  type PageStep,
  type SaveAnswer,
  type StepReport,
} from "../../../task/page-step.js";
import type { Target } from "../../../task/routine.js";
import { brief, firstLine } from "../../../task/text.js";
import { containsWholeWords } from "../../../task/values.js";
import { within } from "../../waiting.js";
import { type Browser, isWebUrl } from "../browser.js";
import { choose } from "./choose.js";
import { untilDrawn } from "./dom/activity.js";
import { type Alerts, readAlerts } from "./dom/alerts.js";
import type { Exchanges } from "./exchanges.js";
import { WriteFence } from "./fence.js";
import { download, upload } from "./files.js";
import { readForm } from "./form.js";
import { click, fill, press, tick, type } from "./input.js";
import { readList } from "./list.js";
import { StepBlocked } from "./obstacle.js";
import { outline } from "./outline.js";
import { PAGE_MS, StepPage } from "./step-page.js";
import { Tabs } from "./tabs.js";

/** An unanswered save is waited for this long, since leaving its page could cut it off. */
const SAVE_MS = 120_000;

/** A frame that does not answer within this time is skipped. */
const FRAME_MS = 2000;
const DRAWING_MS = 500;

/**
 * Garbage is collected once in this many opens. With memory to spare, Chromium would keep hundreds of megabytes of old
 * pages.
 */
const OPENS_PER_GC = 4;

const ERROR_WORDING = String.raw`\b(error|invalid|fail|cannot|can't|can not|could not|unable|must|required|not allowed|denied|already)`;

/** What has happened since the last save or `watch`, and how things stood then. */
interface Watched extends Pick<SaveAnswer, "outside" | "lacksKey" | "shapes"> {
  bySave: boolean;
  errorsBefore: string[];
  dialogs: string[];
}

/** Does the steps of routines in the browser. */
export class PageSteps {
  private readonly tabs: Tabs;
  private readonly fence: WriteFence;
  private watched: Watched = { bySave: false, outside: false, errorsBefore: [], dialogs: [], shapes: [] };
  private readonly offersAnyText = new Map<string, boolean>();
  private opens = 0;
  private lastPage: Page | undefined;
  /** The wait for the page to be painted. A step that only looks reuses the wait of the step before. */
  private drawing: Promise<unknown> | undefined;
  private hasOnlyLooked = false;

  constructor(
    private readonly browser: Browser,
    private readonly exchanges: Exchanges,
  ) {
    this.tabs = new Tabs(browser);
    this.fence = new WriteFence(browser, exchanges);
  }

  /** Prepares the browser for a row with this key, or for the model's next turns in it. */
  async watch(key: string[], fence: Fence | null): Promise<void> {
    this.exchanges.key = key;
    this.beginWatching(false, []);
    this.fence.firstBlocked = undefined;
    await this.fence.set(fence);
  }

  get isWatching(): boolean {
    return this.exchanges.key !== undefined;
  }

  /** Waits until the screen shows what the last step left. */
  async untilDrawn(): Promise<void> {
    if (!this.lastPage) return;
    if (!this.drawing || !this.hasOnlyLooked)
      this.drawing = within(DRAWING_MS, this.lastPage.evaluate(untilDrawn)).catch(() => {});
    // The wait is not reused again, since keys and clicks may change the page before the next step.
    this.hasOnlyLooked = false;
    await this.drawing;
  }

  /**
   * Records input outside the browser. `typedRemotely` is given for a remote desktop: the typed text, or "" for keys
   * and clicks.
   */
  noteInputOutside(typedRemotely?: string): void {
    const { watched, exchanges } = this;
    const lacksKey =
      typedRemotely !== undefined &&
      !exchanges.key?.some((value) => containsWholeWords(typedRemotely, value));
    watched.lacksKey = lacksKey && (watched.lacksKey || !watched.outside);
    watched.outside = true;
  }

  noteHeld(): void {
    this.exchanges.noteHeld();
  }

  async perform(
    { step, key, fence, byModel }: Extract<Action, { action: "step" }>,
    signal: AbortSignal,
  ): Promise<StepReport> {
    const { tabs, exchanges } = this;
    exchanges.key = key;
    exchanges.background.polls.noteStep();
    let stepPage: StepPage | undefined;
    let report: StepReport;
    tabs.dialogs = this.watched.dialogs;
    try {
      // The guard lets no step begin while a request is held.
      const wasHeld = exchanges.isHeld;
      exchanges.noteReleased();
      // The model's fence stays in place during its own steps, and while its writes are counted.
      if (fence || !(byModel || step.do === "answer")) await this.fence.set(fence ?? null);
      if (step.do === "answer") {
        await exchanges.untilWritesAnswered(SAVE_MS, signal);
        const { bySave, outside, lacksKey } = this.watched;
        // The model may not have used the browser at all.
        if (!bySave && exchanges.save.writes(false).length === 0)
          return {
            answer: { writes: [], outside, lacksKey, showsSignIn: false, shapes: [] },
            fenced: this.fence.firstBlocked,
          };
      }
      this.lastPage = await tabs.front();
      stepPage = new StepPage(this.lastPage, exchanges, this.browser.keys, signal);
      // Playwright's input makes a page report that it has the focus even while the address bar does. That report is
      // what lets a secret be typed, so we make it true.
      if (!isReadOnlyStep(step) && step.do !== "open") await stepPage.page.bringToFront();
      // The page has only now received the response to the request that was held.
      if (wasHeld) await stepPage.settle(2);
      exchanges.isFilling = ["open", "fill", "choose"].includes(step.do);
      report = await this.dispatch(stepPage, step);
    } catch (error) {
      signal.throwIfAborted();
      const { errors, hasPassword } = await alertsIn(stepPage);
      const shown = errors[0] ? ` The page says: ${brief(errors[0], 300)}` : "";
      report = { obstacle: obstacleOf(error, shown), showsSignIn: hasPassword };
    } finally {
      tabs.dialogs = undefined;
      exchanges.isFilling = false;
      this.hasOnlyLooked = isReadOnlyStep(step) && !stepPage?.hasWaited;
      if (!this.hasOnlyLooked) this.drawing = undefined;
    }
    return {
      ...report,
      trouble: exchanges.trouble(report.list?.rows.length === 0),
      fenced: this.fence.firstBlocked,
    };
  }

  private async dispatch(stepPage: StepPage, step: PageStep): Promise<StepReport> {
    switch (step.do) {
      case "open":
        await this.open(stepPage, step.url);
        return { status: this.exchanges.pageStatus, shown: await read(stepPage, step.see) };
      case "read":
        if (step.any)
          await stepPage.retryUntilFound(async () => (await read(stepPage, step.targets)).flat()[0]);
        return { shown: await read(stepPage, step.targets) };
      case "list":
        return { list: await readList(stepPage, step) };
      case "choose":
        return { chosen: await choose(stepPage, step, this.offersAnyText) };
      case "outline":
        return { outline: await outline(stepPage) };
      case "form":
        return { form: await readForm(stepPage, step.target) };
      case "answer":
        return { answer: await this.answer(stepPage, step.signIn) };
      default:
        await this.act(stepPage, step);
        return {};
    }
  }

  private async act(
    stepPage: StepPage,
    step: Exclude<PageStep, { do: "open" | "read" | "list" | "choose" | "answer" | "outline" | "form" }>,
  ) {
    if ("saves" in step && step.saves) this.beginWatching(true, (await alertsIn(stepPage)).errors);
    switch (step.do) {
      case "fill":
        return fill(stepPage, step.target, step.text, step.key);
      case "tick":
        return tick(stepPage, step.target);
      case "upload":
        return upload(stepPage, await this.browser.running(), step.target, step.file);
      case "download":
        return download(stepPage, await this.browser.running(), step.target, step.file);
      case "type":
        return type(stepPage, step.text);
      case "side_tab":
        return step.open ? this.tabs.openSide() : this.tabs.closeSide();
      case "press":
        return press(stepPage, step.key);
      case "click":
        return click(stepPage, (await stepPage.one(step.target)).locator);
    }
  }

  private async open(stepPage: StepPage, url: string): Promise<void> {
    if (!isWebUrl(url)) throw new StepBlocked("unusable", `${brief(url, 200)} is not an http or https URL.`);
    const { page } = stepPage;
    // Going to a URL with a fragment might only scroll the current page, so that page is left first.
    if (url.includes("#")) await page.goto("about:blank");
    // This is a good moment to collect, since the page is idle while the server prepares the next one.
    if (++this.opens % OPENS_PER_GC === 0) page.requestGC().catch(() => {});
    await this.load(url, () => page.goto(url, { waitUntil: "commit", timeout: PAGE_MS }));
    // A look-up is evidence only if the server answers it. A reload asks the server, and leaves scripts to the cache.
    if (this.exchanges.isPageCached) await this.load(url, () => reload(page));
    await stepPage.settle(1);
  }

  private async load(url: string, navigate: () => Promise<unknown>): Promise<void> {
    this.exchanges.newPage();
    this.fence.firstBlocked = undefined;
    await navigate().catch((error: unknown) => {
      // An error status without a body makes the navigation throw, but the server did answer.
      if (this.exchanges.pageStatus === undefined)
        throw new StepBlocked("timeout", `${url} did not load: ${causeOf(error)}`);
    });
  }

  private beginWatching(bySave: boolean, errorsBefore: string[]): void {
    const { exchanges } = this;
    this.watched = { bySave, outside: false, errorsBefore, dialogs: [], shapes: [...exchanges.shapes] };
    if (this.tabs.dialogs) this.tabs.dialogs = this.watched.dialogs;
    exchanges.save.watch(!bySave);
  }

  private async answer(stepPage: StepPage, signIn: Target[]): Promise<SaveAnswer> {
    const { bySave, outside, lacksKey, errorsBefore, dialogs, shapes } = this.watched;
    await stepPage.settle(0);
    // The guard runs this step again after the person's decision.
    if (this.exchanges.isHeld) throw new StepBlocked("timeout", "A request waits for a person.");
    const [{ errors, hasPassword }, prompts] = await Promise.all([
      alertsIn(stepPage),
      read(stepPage, signIn),
    ]);
    const error =
      dialogs.find((text) => new RegExp(ERROR_WORDING, "i").test(text)) ??
      errors.find((text) => !errorsBefore.includes(text));
    return {
      writes: this.exchanges.save.writes(bySave),
      only: this.exchanges.save.only(),
      outside,
      lacksKey,
      showsSignIn: hasPassword || prompts.flat().length > 0,
      error: error && brief(error, 500),
      shapes,
    };
  }
}

/**
 * The page reloads itself, since just after a navigation the browser's own reload may still apply to the previous page.
 */
async function reload(page: Page): Promise<void> {
  const isMain = (frame: Frame) => frame === page.mainFrame();
  await Promise.all([
    page.waitForEvent("framenavigated", { predicate: isMain, timeout: PAGE_MS }),
    // The page may be gone before it has answered.
    page.evaluate(() => location.reload()).catch(() => {}),
  ]);
}

async function read(stepPage: StepPage, targets: Target[]) {
  const matches = await Promise.all(targets.map((target) => stepPage.all(target)));
  return matches.map((all) =>
    all.slice(0, 20).map(({ value, around, isTicked }) => ({ value, around, isTicked })),
  );
}

async function alertsIn(stepPage: StepPage | undefined): Promise<Alerts> {
  const asking = (stepPage?.page.frames() ?? []).map((frame) =>
    within(FRAME_MS, frame.evaluate(readAlerts, ERROR_WORDING)).catch(() => undefined),
  );
  const frames = await Promise.all(asking);
  return {
    errors: frames.flatMap((frame) => frame?.errors ?? []),
    hasPassword: frames.some((frame) => frame?.hasPassword),
  };
}

/** Playwright's message begins with the name of its method, and goes on with a log. */
function causeOf(error: unknown): string {
  return firstLine(messageOf(error)).replace(/^\w+\.\w+: /, "");
}

function obstacleOf(error: unknown, shown: string): StepReport["obstacle"] {
  if (error instanceof StepBlocked) return { cause: error.cause, detail: error.message + shown };
  if (error instanceof InputError) return { cause: "unusable", detail: error.message };
  return { cause: "error", detail: causeOf(error) + shown };
}
