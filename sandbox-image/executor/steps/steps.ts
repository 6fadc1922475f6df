import type { Frame, Page } from "playwright-core";
import type { Action } from "../../../task/action.js";
import { InputError, messageOf } from "../../../task/errors.js";
import {
  type Fence,
  type PageStep,
  type SaveAnswer,
  type StepReport,
  stepOnlyLooks,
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
import { Obstructed } from "./obstacle.js";
import { outline } from "./outline.js";
import { PAGE_MS, StepPage } from "./step-page.js";
import { Tabs } from "./tabs.js";

/** An unanswered save is waited for this long, since leaving its page could cut it off. */
const SAVE_MS = 120_000;

/** A frame that does not answer has nothing to tell. */
const FRAME_MS = 2000;
const DRAWING_MS = 500;

/** On a host with memory to spare, Chromium keeps hundreds of megabytes of pages that have been left. */
const OPENS_A_COLLECTION = 4;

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
  /** A step that only looks at the page shares the wait for its drawing with the step before. */
  private drawing: Promise<unknown> | undefined;
  private hasOnlyLooked = false;

  constructor(
    private readonly browser: Browser,
    private readonly exchanges: Exchanges,
  ) {
    this.tabs = new Tabs(browser);
    this.fence = new WriteFence(browser, exchanges);
  }

  /** Readies the browser for a row with this key, or for the model's next turns in it. */
  async watch(key: string[], fence: Fence | null): Promise<void> {
    this.exchanges.key = key;
    this.beginWatching(false, []);
    this.fence.kept = undefined;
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
    // Keys and buttons may change the page before the next step does.
    this.hasOnlyLooked = false;
    await this.drawing;
  }

  /** `typedRemotely` is given for input to a remote desktop, and is empty for keys and buttons. */
  noteInputOutside(typedRemotely?: string): void {
    const { watched, exchanges } = this;
    const lacksKey =
      typedRemotely !== undefined && !exchanges.key?.some((value) => containsWholeWords(typedRemotely, value));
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
    let scene: StepPage | undefined;
    let report: StepReport;
    tabs.dialogs = this.watched.dialogs;
    try {
      // The guard lets no step begin while a request is held.
      const wasHeld = exchanges.isHeld;
      exchanges.noteReleased();
      // The model's fence stays up while its writes are counted.
      if (fence || !(byModel || step.do === "answer")) await this.fence.set(fence ?? null);
      if (step.do === "answer") {
        await exchanges.untilWritesAnswered(SAVE_MS, signal);
        const { bySave, outside, lacksKey } = this.watched;
        // The model may not have used the browser at all.
        if (!bySave && exchanges.save.writes(false).length === 0)
          return {
            answer: { writes: [], outside, lacksKey, showsSignIn: false, shapes: [] },
            fenced: this.fence.kept,
          };
      }
      this.lastPage = await tabs.front();
      scene = new StepPage(this.lastPage, exchanges, this.browser.keys, signal);
      // Playwright's input makes a page believe that it has the keyboard even while the address bar does. That
      // belief is what lets a secret be typed, so it must be true.
      if (!stepOnlyLooks(step) && step.do !== "open") await scene.page.bringToFront();
      // The page has only now got the answer that a person kept it waiting for.
      if (wasHeld) await scene.settle(2);
      exchanges.isFilling = ["open", "fill", "choose"].includes(step.do);
      report = await this.dispatch(scene, step);
    } catch (error) {
      signal.throwIfAborted();
      const { errors, hasPassword } = await alertsIn(scene);
      const shown = errors[0] ? ` The page says: ${brief(errors[0], 300)}` : "";
      report = { obstacle: obstacleOf(error, shown), showsSignIn: hasPassword };
    } finally {
      tabs.dialogs = undefined;
      exchanges.isFilling = false;
      this.hasOnlyLooked = stepOnlyLooks(step) && !scene?.hasWaited;
      if (!this.hasOnlyLooked) this.drawing = undefined;
    }
    return { ...report, trouble: exchanges.trouble(report.list?.rows.length === 0), fenced: this.fence.kept };
  }

  private async dispatch(scene: StepPage, step: PageStep): Promise<StepReport> {
    switch (step.do) {
      case "open":
        await this.open(scene, step.url);
        return { status: this.exchanges.pageStatus, shown: await read(scene, step.see) };
      case "read":
        if (step.any) await scene.patiently(async () => (await read(scene, step.targets)).flat()[0]);
        return { shown: await read(scene, step.targets) };
      case "list":
        return { list: await readList(scene, step) };
      case "choose":
        return { chosen: await choose(scene, step, this.offersAnyText) };
      case "outline":
        return { outline: await outline(scene) };
      case "form":
        return { form: await readForm(scene, step.target) };
      case "answer":
        return { answer: await this.answer(scene, step.signIn) };
      default:
        await this.act(scene, step);
        return {};
    }
  }

  private async act(
    scene: StepPage,
    step: Exclude<PageStep, { do: "open" | "read" | "list" | "choose" | "answer" | "outline" | "form" }>,
  ) {
    if ("saves" in step && step.saves) this.beginWatching(true, (await alertsIn(scene)).errors);
    switch (step.do) {
      case "fill":
        return fill(scene, step.target, step.text, step.key);
      case "tick":
        return tick(scene, step.target);
      case "upload":
        return upload(scene, await this.browser.running(), step.target, step.file);
      case "download":
        return download(scene, await this.browser.running(), step.target, step.file);
      case "type":
        return type(scene, step.text);
      case "side_tab":
        return step.open ? this.tabs.openSide() : this.tabs.closeSide();
      case "press":
        return press(scene, step.key);
      case "click":
        return click(scene, (await scene.one(step.target)).locator);
    }
  }

  private async open(scene: StepPage, url: string): Promise<void> {
    if (!isWebUrl(url)) throw new Obstructed("unusable", `${brief(url, 200)} is not an http or https URL.`);
    const { page } = scene;
    // A URL with a fragment would only move within the page that is there.
    if (url.includes("#")) await page.goto("about:blank");
    // The page has nothing else to do while the server prepares the next one.
    if (++this.opens % OPENS_A_COLLECTION === 0) page.requestGC().catch(() => {});
    await this.load(url, () => page.goto(url, { waitUntil: "commit", timeout: PAGE_MS }));
    // A look-up is evidence only if the server answers it. A reload asks the server, and leaves scripts to the cache.
    if (this.exchanges.isPageCached) await this.load(url, () => reload(page));
    await scene.settle(1);
  }

  private async load(url: string, navigate: () => Promise<unknown>): Promise<void> {
    this.exchanges.newPage();
    this.fence.kept = undefined;
    await navigate().catch((error: unknown) => {
      // Chromium shows a page of its own for an error without a body.
      if (this.exchanges.pageStatus === undefined)
        throw new Obstructed("timeout", `${url} did not load: ${causeOf(error)}`);
    });
  }

  private beginWatching(bySave: boolean, errorsBefore: string[]): void {
    const { exchanges } = this;
    this.watched = { bySave, outside: false, errorsBefore, dialogs: [], shapes: [...exchanges.shapes] };
    if (this.tabs.dialogs) this.tabs.dialogs = this.watched.dialogs;
    exchanges.save.watch(!bySave);
  }

  private async answer(scene: StepPage, signIn: Target[]): Promise<SaveAnswer> {
    const { bySave, outside, lacksKey, errorsBefore, dialogs, shapes } = this.watched;
    await scene.settle(0);
    // The guard has this step done again after the decision.
    if (this.exchanges.isHeld) throw new Obstructed("timeout", "A request waits for a person.");
    const [{ errors, hasPassword }, prompts] = await Promise.all([alertsIn(scene), read(scene, signIn)]);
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

/** Just after a commit, the browser's own reload may still be of the page before. */
async function reload(page: Page): Promise<void> {
  const isMain = (frame: Frame) => frame === page.mainFrame();
  await Promise.all([
    page.waitForEvent("framenavigated", { predicate: isMain, timeout: PAGE_MS }),
    // The page may be gone before it has answered.
    page.evaluate(() => location.reload()).catch(() => {}),
  ]);
}

async function read(scene: StepPage, targets: Target[]) {
  const matches = await Promise.all(targets.map((target) => scene.all(target)));
  return matches.map((all) =>
    all.slice(0, 20).map(({ value, around, isTicked }) => ({ value, around, isTicked })),
  );
}

async function alertsIn(scene: StepPage | undefined): Promise<Alerts> {
  const asking = (scene?.page.frames() ?? []).map((frame) =>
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
  if (error instanceof Obstructed) return { cause: error.cause, detail: error.message + shown };
  if (error instanceof InputError) return { cause: "unusable", detail: error.message };
  return { cause: "error", detail: causeOf(error) + shown };
}
