import { setTimeout as sleep } from "node:timers/promises";
import type { Region } from "../../task/action.js";
import { until } from "../waiting.js";
import type { Browser } from "./browser.js";
import type { Remotes } from "./remote/remotes.js";
import type { Requests } from "./requests.js";
import type { Screen } from "./screen.js";
import type { Threads } from "./threads.js";
import { BARS_LAG_MS, type CalcBars, mayChangeBars, movedBars } from "./toolbars.js";
import { PROGRAMS, type Windows } from "./windows.js";

/** How long the desktop must have been quiet, in milliseconds, and how long we wait for that at most. */
const WAITS = {
  /** Within an action, such as between the steps of a drag: the app only has to have done its work. */
  step: { quiet: 0, cap: 2000 },
  /** Before an action. Two frames cover a page that moves the focus when it next draws. */
  action: { quiet: 35, cap: 5000 },
  /** GTK's file dialog checks a typed name 150 ms after the last key. */
  typedName: { quiet: 200, cap: 5000 },
  /** After a key whose effect is judged by the screen, such as a menu that opens. */
  effect: { quiet: 100, cap: 5000 },
  /** Before an early frame, which the worker encodes in the hope that the screenshot will be the same. */
  glance: { quiet: 35, cap: 5000 },
  /** Before a screenshot. */
  settled: { quiet: 100, cap: 5000 },
};

const SAMPLE_MS = 10;
/** Work passes from one process to the next, so a single sample can fall into a gap. */
const IDLE = { samples: 3, apartMs: 2 };
/** After this much quiet, or if an earlier wait has ended within the same quiet, one idle sample is enough. */
const LONG_STILL_MS = 500;
/** A thread that is busy for longer than this restarts the quiet. Drawing an animation's frame does not. */
const WORK_MS = { still: 5, animated: 50 };

/**
 * Knows when the desktop has caught up. It is quiet while there is no input, no pixel changes, no thread
 * works and the browser awaits no answer. Quiet counts from when it began, not from the start of a wait.
 */
export class IdleDetector {
  private inputAt = 0;
  private busyAt = 0;
  private calmAt = 0;
  private skipsNextWait = false;
  private actionsSinceSettled: string[] = [];
  /** The window that was in front when the screen was last settled. */
  private settledFront: number | undefined;
  /** What the last input had changed when Calc was asked to update its bars. Undefined until it is asked. */
  private beforeCalcUpdate: Region[] | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly windows: Windows,
    private readonly threads: Threads,
    private readonly requests: Requests,
    private readonly browser: Pick<Browser, "sincePendingWork" | "keys">,
    private readonly remotes: Remotes,
    private readonly calcBars: CalcBars,
  ) {}

  /** Lets the next input to a remote desktop follow at once, where it does not depend on what the last has drawn. */
  followAtOnce(): void {
    this.skipsNextWait = this.remotes.inFront !== undefined;
  }

  /** Waits until the desktop is ready for an action, then calls `send`. */
  async input(action: string, signal: AbortSignal, send: () => Promise<void>): Promise<void> {
    const { skipsNextWait } = this;
    this.skipsNextWait = false;
    if (!skipsNextWait) await this.wait("action", signal);
    signal.throwIfAborted();
    if (action !== "open") this.remotes.requireLive();
    this.actionsSinceSettled.push(action);
    this.beforeCalcUpdate = undefined;
    this.requests.input();
    this.screen.motion.inputBegan(performance.now());
    try {
      await send();
    } finally {
      this.noteInput();
      this.remotes.noteInput();
      this.screen.motion.inputEnded(this.inputAt);
    }
  }

  /** Notes input in the middle of an action, so that a `wait` there counts from now. */
  noteInput(): void {
    this.inputAt = performance.now();
  }

  /** Returns false if the desktop was still busy at the cap, or shows a video. The screen's frame is then up to date. */
  async wait(kind: keyof typeof WAITS, signal: AbortSignal): Promise<boolean> {
    const { quiet, cap } = WAITS[kind];
    if (quiet > 0)
      await this.remotes.catchUp(kind === "action" || kind === "glance" ? "brief" : "sure", signal);
    const deadline = performance.now() + cap;
    // The answer to an approved request acts like input, and may be on its way this very moment.
    if (this.requests.holding) this.noteInput();
    // With no input since the last screenshot, any open request is the page's own and is not waited for.
    else if (this.actionsSinceSettled.length === 0) this.requests.disregard();

    const answered = await this.windows.ping(cap, signal);
    if (kind === "glance" || kind === "settled") await this.requestCalcUpdate(deadline, signal);
    let calm = await this.quietFor(quiet, deadline, signal);
    if (kind !== "settled") await this.browser.keys.untilDone();
    else {
      while (calm && (await this.pendingWorkWithin(quiet)))
        calm = await this.quietFor(quiet, deadline, signal);
      if (calm && (await this.officeCameForward())) {
        calm = await this.quietFor(BARS_LAG_MS, deadline + BARS_LAG_MS, signal);
      } else if (calm && (await this.barsLag())) {
        calm = await this.untilBarsUpdated(deadline + BARS_LAG_MS, signal);
      }
      this.actionsSinceSettled = [];
      this.requests.screenSettled();
    }
    if (!calm) {
      this.threads.ignoreBusy();
      this.requests.ignorePolls(performance.now());
    }
    return answered && calm && this.screen.motion.animation(performance.now()) !== "video";
  }

  /** Whether work that input started in a page is pending, or ended less than `quiet` ago. If so, the quiet restarts. */
  private async pendingWorkWithin(quiet: number): Promise<boolean> {
    const since = this.actionsSinceSettled.length > 0 ? await this.browser.sincePendingWork() : quiet;
    if (since < quiet) this.busyAt = Math.max(this.busyAt, performance.now() - since);
    return since < quiet;
  }

  /** Whether input has brought another of LibreOffice's windows to the front. Its bars then change in several steps. */
  private async officeCameForward(): Promise<boolean> {
    const [before, window] = [this.settledFront, await this.windows.active()];
    this.settledFront = window;
    if (window === undefined || window === before || this.actionsSinceSettled.length === 0) return false;
    return (await this.windows.program(window)) === PROGRAMS.office;
  }

  /** Has Calc update its bars now, where that can save the wait for its timer. */
  private async requestCalcUpdate(deadline: number, signal: AbortSignal): Promise<void> {
    if (this.actionsSinceSettled.length === 0 || this.beforeCalcUpdate) return;
    if ((await this.windows.front()).kind !== "calc") return;
    // What the input itself draws must not be mistaken for the update.
    if (!(await this.quietFor(WAITS.action.quiet, deadline, signal))) return;
    const changed = this.screen.motion.sinceInput();
    if (!(await this.calcBars.requestUpdate())) return;
    this.beforeCalcUpdate = changed;
    this.noteInput();
  }

  /** Waits for LibreOffice to update its bars, unless Calc has done so on request. Returns whether it is quiet then. */
  private async untilBarsUpdated(deadline: number, signal: AbortSignal): Promise<boolean> {
    const { motion } = this.screen;
    const before = this.beforeCalcUpdate ?? motion.sinceInput();
    if (!(this.beforeCalcUpdate && this.calcBars.statusBarChanged())) {
      await this.nextChange(BARS_LAG_MS, signal);
      if (!(await this.quietFor(WAITS.settled.quiet, deadline, signal))) return false;
    }
    return !movedBars(before, motion.sinceInput()) || this.quietFor(BARS_LAG_MS, deadline, signal);
  }

  private async barsLag(): Promise<boolean> {
    if (!mayChangeBars(this.actionsSinceSettled, this.screen.motion.sinceInput())) return false;
    return ["calc", "writer"].includes((await this.windows.front()).kind);
  }

  /** Waits for the screen to change once more, until the desktop has been quiet for `limitMs`. */
  private async nextChange(limitMs: number, signal: AbortSignal): Promise<void> {
    const now = performance.now();
    const hasChanged = () => this.screen.refresh().then(() => this.screen.motion.changedAt > now);
    await until(this.quietSince(now) + limitMs - now, hasChanged, signal);
  }

  private quietSince(now: number): number {
    return Math.max(this.inputAt, this.busyAt, this.screen.motion.changedAt, this.requests.awaitedAt(now));
  }

  private async quietFor(quiet: number, deadline: number, signal: AbortSignal): Promise<boolean> {
    for (let idleSamples = 0; ; ) {
      // Threads are sampled first, so that the frame has all that a thread drew before it was seen idle.
      const busyFor = this.threads.sample();
      if (quiet > 0) await this.screen.refresh();
      const now = performance.now();
      const animated = this.screen.motion.animation(now) !== "none";
      const working = busyFor !== undefined && busyFor > (animated ? WORK_MS.animated : WORK_MS.still);
      if (working) this.busyAt = now;
      idleSamples = working || (busyFor !== undefined && !animated) ? 0 : idleSamples + 1;

      const quietMs = now - this.quietSince(now);
      const isKnownCalm = quiet > 0 && quietMs > Math.min(LONG_STILL_MS, now - this.calmAt);
      if (quietMs > quiet && idleSamples >= (isKnownCalm ? 1 : IDLE.samples)) {
        if (quiet > 0) this.calmAt = now;
        return true;
      }
      if (now >= deadline) return false;
      const pause = quietMs === 0 ? SAMPLE_MS : Math.min(Math.max(quiet - quietMs, IDLE.apartMs), SAMPLE_MS);
      await sleep(pause, undefined, { signal });
    }
  }
}
