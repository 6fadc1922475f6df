import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, rm } from "node:fs/promises";
import { Readable, Writable } from "node:stream";
import { z } from "zod";
import type { Form } from "../../task/form.js";
import { type Boot, INSIDE } from "../protocol.js";
import { oneAtATime, within } from "../waiting.js";
import { DevTools } from "./devtools.js";
import { Downloads } from "./downloads.js";
import { DESKTOP_ENVIRONMENT, PROXY_URL, SETTINGS } from "./environment.js";
import { onForm } from "./form-reports.js";
import { KeyPacing } from "./key-pacing.js";
import { sincePendingWork } from "./pending-work.js";
import type { Requests } from "./requests.js";
import type { Exchanges } from "./steps/exchanges.js";
import { type Target, watchTargets } from "./targets.js";
import { restrictUploads } from "./uploads.js";
import { PROGRAMS } from "./windows.js";

/** The bit of the address bar's shortcuts provider, which remembers typed URLs even when history is off. */
const OMNIBOX_SHORTCUTS = 1 << 6;

const DISABLED_FEATURES = [
  "PaintHolding",
  "RenderDocument",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "PreloadTopChromeWebUI",
  // It keeps a page's timers and messages waiting for a frame after each key, and so each paced key too.
  "DeferRendererTasksAfterInput",
];

const FLAGS = [
  `--user-data-dir=${INSIDE.browserProfile}`,
  `--proxy-server=${PROXY_URL}`,
  "--proxy-bypass-list=<-loopback>",
  "--remote-debugging-pipe",
  // The browser then also runs without a window, for `fetch`, and stays when its last one is closed.
  "--no-startup-window",
  "--start-maximized",
  "--no-first-run",
  "--hide-crash-restore-bubble",
  "--password-store=basic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  // Otherwise a new page drops input, and the old one stays on the screen, until the new one has content.
  "--allow-pre-commit-input",
  `--disable-features=${DISABLED_FEATURES.join()}`,
  // No history in the address bar, which would complete a typed /invoices/1 to yesterday's /invoices/12.
  "--force-fieldtrials=OmniboxBundledExperimentV1/Exact",
  `--force-fieldtrial-params=OmniboxBundledExperimentV1.Exact:DisableProviders/${OMNIBOX_SHORTCUTS}`,
  // Its dialogs would bypass `restrictUploads`. Pages fall back on file inputs and downloads, as in other browsers.
  "--disable-blink-features=FileSystemAccessLocal",
  // Otherwise the browser's own bubbles and prompts ignore a click in their first half second.
  "--disable-input-event-activation-protection",
  // Pages that are kept for the Back button take memory, and a new frame for each page takes time.
  "--disable-back-forward-cache",
  "--disable-gpu",
  // It would take a `DrawingPause` for a hang.
  "--disable-gpu-watchdog",
  "--disable-smooth-scrolling",
  "--force-prefers-reduced-motion",
];

/**
 * What a kept profile must not bring along: the lock of a browser that was killed, and the last task's tabs.
 * Policy says to restore the last session, since only that keeps session cookies.
 */
const LEFTOVERS = ["SingletonLock", "SingletonSocket", "SingletonCookie", "Default/Sessions"];

/** Closing takes a fraction of a second. One that hangs must not keep the sandbox alive. */
const CLOSE_MS = 5000;

/** Of the tabs that `open` made, only the newest that are not blank are kept, so that a long task does not fill the memory. */
const MAX_TABS = 8;

/** Long enough for a page's request to have begun. */
const COMMIT_MS = 500;

/** Opening a document anew removes its listeners and its window's. A frame of another origin throws. */
const REMOVE_LISTENERS = `(function removeListeners(frame) {
  Array.from({ length: frame.length }, (_, at) => frame[at]).forEach(removeListeners);
  try { frame.document.open(); frame.document.close() } catch {}
})(window)`;

/** A page that shows an alert answers nothing. */
const REMOVE_LISTENERS_MS = 2000;

const BLANK = "about:blank";

const Created = z.object({ targetId: z.string() });
const Tabs = z.object({ targetInfos: z.array(Created.extend({ url: z.string() })) });
const Session = z.object({ sessionId: z.string() });
const Processes = z.object({ processInfo: z.array(z.object({ type: z.string(), id: z.int() })) });

type HiddenTab = z.infer<typeof Created> & z.infer<typeof Session>;

export interface Running {
  devtools: DevTools;
  targets: Map<string, Target>;
  uploads: ReturnType<typeof restrictUploads>;
  /** The tabs that `open` made, oldest first. */
  opened: string[];
  hidden?: HiddenTab | undefined;
  exited: Promise<unknown>;
}

export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

async function createHiddenTab({ devtools, opened }: Running): Promise<HiddenTab> {
  const create = (options: object) =>
    devtools.ask(Created, "Target.createTarget", { url: BLANK, background: true, ...options });
  // Chromium makes a hidden tab only beside a real one.
  if (opened.length === 0)
    opened.push((await create({ newWindow: true, windowState: "minimized" })).targetId);
  const tab = await create({ hidden: true });
  return { ...tab, ...(await devtools.ask(Session, "Target.attachToTarget", { ...tab, flatten: true })) };
}

/** Navigates a tab to a blank page, and accepts any dialog that the old page shows. */
async function leavePage(devtools: DevTools, session: string): Promise<void> {
  const accept = () =>
    devtools.send("Page.handleJavaScriptDialog", { accept: true }, session).catch(() => {});
  const stop = devtools.on("Page.javascriptDialogOpening", z.unknown(), () => void accept());
  await devtools.send("Page.navigate", { url: BLANK }, session).finally(stop);
  // That returns before the old page has gone, whereas this is answered by the new one.
  await within(COMMIT_MS, devtools.send("Runtime.evaluate", { expression: "0" }, session)).catch(() => {});
}

async function loadAfresh(devtools: DevTools, session: string, url: string): Promise<void> {
  // A URL with a fragment would only move within the page that is there.
  await leavePage(devtools, session);
  await devtools.send("Page.bringToFront", {}, session);
  // This returns only with the server's answer, which the screen's settling waits for within its own limit.
  await within(COMMIT_MS, devtools.send("Page.navigate", { url }, session));
}

function tabsOf({ targets, hidden }: Running): Target[] {
  return [...targets.values()].filter(({ type, id }) => type === "page" && id !== hidden?.targetId);
}

/** Chromium, started when it is first needed and again after it has quit. */
export class Browser {
  /** The form as it was at the latest event that may have sent it. Always null unless `Boot.reportsForms` is set. */
  lastForm: Form | null = null;
  readonly keys = new KeyPacing();
  readonly downloads = new Downloads();
  private current: Promise<Running> | undefined;
  /** The tab that the last row left, in which the next `open` loads its page. */
  private reusable: Target | undefined;
  private readonly inTurn = oneAtATime();

  constructor(
    private readonly requests: Requests,
    private readonly exchanges: Exchanges,
    private readonly boot: Pick<Boot, "trustedKey" | "reportsForms">,
  ) {}

  running(): Promise<Running> {
    this.current ??= this.start();
    return this.current;
  }

  /** A new tab leaves a half-filled form in the old one as it is. */
  async openTab(url = BLANK): Promise<void> {
    const { devtools, targets, opened } = await this.ready();
    const { reusable } = this;
    this.reusable = undefined;
    if (reusable && targets.has(reusable.session)) return loadAfresh(devtools, reusable.session, url);
    const { targetInfos } = await devtools.ask(Tabs, "Target.getTargets", {});
    const inUse = (id: string) => targetInfos.some((tab) => tab.targetId === id && tab.url !== BLANK);
    const kept = opened.filter(inUse).slice(1 - MAX_TABS);
    const unwanted = opened.filter((id) => !kept.includes(id));
    const { targetId } = await devtools.ask(Created, "Target.createTarget", { url });
    opened.splice(0, opened.length, ...kept, targetId);
    // Only now, or the window would close with its last tab. One of them may be gone already.
    await Promise.allSettled(unwanted.map((id) => devtools.send("Target.closeTarget", { targetId: id })));
  }

  /** The browser, with a tab that can be seen. */
  async withWindow(): Promise<Running> {
    if ((await this.ready()).opened.length === 0) await this.openTab();
    return this.running();
  }

  /** Closes all tabs but the first, which is used again since a login may live in its sessionStorage. */
  async keepOneTab(): Promise<void> {
    this.lastForm = null;
    this.downloads.clear();
    const running = await this.current;
    if (!running) return;
    const { devtools, opened } = running;
    const tabs = tabsOf(running);
    this.reusable = tabs.find(({ id }) => opened.includes(id));
    if (!this.reusable) return;
    opened.splice(0, opened.length, this.reusable.id);
    const others = tabs.filter((tab) => tab !== this.reusable);
    await Promise.allSettled(others.map(({ id }) => devtools.send("Target.closeTarget", { targetId: id })));
  }

  /** Leaves all pages without running their unload handlers, whose requests could arrive at any later time. */
  async leavePages(): Promise<void> {
    const running = await this.running();
    const frames = [...running.targets.values()].filter(({ type }) => type === "page" || type === "iframe");
    const removals = frames.map(({ session }) =>
      running.devtools.send("Runtime.evaluate", { expression: REMOVE_LISTENERS }, session),
    );
    await within(REMOVE_LISTENERS_MS, Promise.allSettled(removals));
    await Promise.allSettled(tabsOf(running).map(({ session }) => leavePage(running.devtools, session)));
  }

  /** The process that draws all of the browser's windows and pages, also without a GPU. */
  async gpuPid(): Promise<number | undefined> {
    const running = await this.current;
    const answer = await running?.devtools.ask(Processes, "SystemInfo.getProcessInfo", {});
    return answer?.processInfo.find(({ type }) => type === "GPU")?.id;
  }

  /** How many milliseconds ago the last work that input started in any page ended. */
  async sincePendingWork(): Promise<number> {
    const running = await this.current?.catch(() => undefined);
    if (!running) return Number.POSITIVE_INFINITY;
    const frames = [...running.targets.values()].filter(({ type }) => type !== "worker");
    return sincePendingWork(
      running.devtools,
      frames.map(({ session }) => session),
    );
  }

  /**
   * Runs `use` on a tab that has the profile's cookies and is in no window. A new one would cost a process each
   * time, so it is kept until `use` fails.
   */
  withHiddenTab<T>(use: (devtools: DevTools, session: string) => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const running = await this.ready();
      const { targetId, sessionId } = running.hidden ?? (await createHiddenTab(running));
      running.hidden = undefined;
      try {
        const result = await use(running.devtools, sessionId);
        running.hidden = { targetId, sessionId };
        return result;
      } finally {
        if (!running.hidden) await running.devtools.send("Target.closeTarget", { targetId });
      }
    });
  }

  /** Chromium writes cookies to disk only twice a minute, and when it is closed in good order. */
  async close(): Promise<void> {
    const closing = this.current?.then(({ devtools, exited }) =>
      Promise.allSettled([devtools.send("Browser.close"), exited]),
    );
    if (closing) await within(CLOSE_MS, closing);
  }

  /** A browser whose last window was closed would bring its tabs back with the next, so it is started anew. */
  private async ready(): Promise<Running> {
    const { targets, opened } = await this.running();
    // The hidden tab outlives the last window, and is not of this type.
    const hasTabs = [...targets.values()].some(({ type }) => type === "page");
    if (opened.length > 0 && !hasTabs) await this.close();
    return this.running();
  }

  private async start(): Promise<Running> {
    for (const name of LEFTOVERS)
      await rm(`${INSIDE.browserProfile}/${name}`, { force: true, recursive: true });
    // Preferences for which there is no policy. A kept profile has its own by now.
    await cp(`${SETTINGS}/chromium`, INSIDE.browserProfile, { recursive: true, force: false });
    const { trustedKey, reportsForms = false } = this.boot;
    const trust = trustedKey ? [`--ignore-certificate-errors-spki-list=${trustedKey}`] : [];
    const child = spawn(PROGRAMS.browser, [...FLAGS, ...trust], {
      cwd: INSIDE.work,
      env: { ...DESKTOP_ENVIRONMENT, XDG_CONFIG_DIRS: `${SETTINGS}/browser-config` },
      stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
    });
    const exited = once(child, "exit")
      .catch((error: unknown) => console.error(error))
      .finally(() => {
        this.current = undefined;
        this.lastForm = null;
        this.requests.clear();
      });
    const [, , , toBrowser, fromBrowser] = child.stdio;
    if (!(toBrowser instanceof Writable && fromBrowser instanceof Readable))
      throw new Error("No pipes to Chromium.");
    const devtools = new DevTools(toBrowser, fromBrowser);
    this.keys.listen(devtools);
    this.downloads.listen(devtools);
    onForm(devtools, (form) => (this.lastForm = form));
    const targets = await watchTargets(devtools, this.requests, reportsForms);
    this.exchanges.listen(devtools);
    return { devtools, targets, uploads: restrictUploads(devtools, targets), opened: [], exited };
  }
}
