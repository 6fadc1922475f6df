import { setFlagsFromString } from "node:v8";
import type { BrowserContext, Dialog, Page } from "playwright-core";
import { z } from "zod";
import { within } from "../../waiting.js";
import type { Browser, Running } from "../browser.js";
import { NOTE_ACTIVITY } from "./dom/activity.js";

/** A tab that shows an alert never answers, so it is waited for only this long. */
const ANSWER_MS = 1000;

/** Playwright produces much garbage, and by default V8 responds by growing the heap to several times what is in use. */
const SMALL_HEAP = ["--semi-space-growth-factor=1", "--heap-growing-percent=30"];

/**
 * Connects Playwright to the desktop's own Chromium. Playwright takes 70 MB, so it is loaded only at the first step.
 */
export class Tabs {
  /**
   * While a step runs, the page's dialogs are accepted and its alerts are recorded here. At other times they are left
   * to the model.
   */
  dialogs: string[] | undefined;
  private attached: { running: Running; context: Promise<BrowserContext> } | undefined;
  private unanswered: Dialog | undefined;
  private side: { page: Page; opener: Page } | undefined;

  constructor(private readonly browser: Browser) {}

  /** The tab that a person would see. */
  async front(): Promise<Page> {
    const context = await this.context();
    await this.unanswered?.dismiss().catch(() => {});
    this.unanswered = undefined;
    if (this.side && !this.side.page.isClosed()) return this.side.page;
    const pages = context.pages();
    if (pages.length === 1 && pages[0]) return pages[0];

    const rank = (page: Page) =>
      within(
        ANSWER_MS,
        page.evaluate(() => Number(!document.hidden && outerWidth > 0) * (1 + Number(document.hasFocus()))),
      ).catch(() => 0);
    const ranks = (await Promise.all(pages.map(rank))).map((value) => value ?? 0);
    const front = pages[ranks.lastIndexOf(Math.max(1, ...ranks))];
    return front ?? (await Promise.all([context.waitForEvent("page"), this.browser.openTab()]))[0];
  }

  /** The tab is opened by the page itself, since it then gets a copy of the page's sessionStorage, and so its login. */
  async openSide(): Promise<void> {
    await this.closeSide();
    const opener = await this.front();
    const [page] = await Promise.all([
      opener.waitForEvent("popup"),
      opener.evaluate(() => void window.open()),
    ]);
    this.side = { page, opener };
  }

  async closeSide(): Promise<void> {
    const { side } = this;
    this.side = undefined;
    await side?.page.close();
    if (side && !side.opener.isClosed()) await side.opener.bringToFront();
  }

  private async context(): Promise<BrowserContext> {
    const running = await this.browser.withWindow();
    if (this.attached?.running !== running) this.attached = { running, context: this.attach(running) };
    return this.attached.context.catch((error: unknown) => {
      this.attached = undefined;
      throw error;
    });
  }

  private async attach({ devtools }: Running): Promise<BrowserContext> {
    for (const flag of SMALL_HEAP) setFlagsFromString(flag);
    const { chromium } = await import("playwright-core");
    const { sessionId } = await devtools.ask(
      z.object({ sessionId: z.string() }),
      "Target.attachToBrowserTarget",
      {},
    );
    // Playwright would keep every request of a tab in memory, and Exchanges follows them already.
    const transport = devtools.lend(sessionId, ["Network.enable"]);
    // With Playwright's defaults each page would report that it has the focus, which is what lets a secret be typed.
    const [context] = (
      await chromium.connectOverCDP(transport, { noDefaults: true, isLocal: true })
    ).contexts();
    if (!context) throw new Error("Chromium has no profile open.");
    context.on("dialog", (dialog) => {
      if (!this.dialogs) return void (this.unanswered = dialog);
      if (dialog.type() === "alert") this.dialogs.push(dialog.message());
      dialog.accept().catch(() => {});
    });
    await context.addInitScript(NOTE_ACTIVITY);
    const frames = context.pages().flatMap((page) => page.frames());
    await within(ANSWER_MS, Promise.allSettled(frames.map((frame) => frame.evaluate(NOTE_ACTIVITY))));
    return context;
  }
}
