// The functions in this folder are sent to a page as source text, so each must be self-contained.
import { SCHEDULING_PARTS } from "./scheduling.js";
import { sourceOfCall } from "./source.js";

declare global {
  interface Window {
    /** Resolves once the page has been idle for this many animation frames. */
    deskhandRest?: (frames: number) => Promise<void>;
    /** Resolves once the page's current content has been painted. */
    deskhandDrawn?: () => Promise<unknown>;
  }
}

/** Runs in each frame before the page's own scripts, and tracks the work that the page has scheduled. */
function noteActivity({ untrackedScheduling, intercept }: typeof SCHEDULING_PARTS): void {
  if (window.deskhandRest) return;
  /** A longer timer is not waited for. It usually hides a toast or logs the user out. */
  const LONGEST_TIMER_MS = 1000;
  /**
   * A slow timer that fires more often than this in one step is a poll, and is ignored. Fast timers chain promises, so
   * they always count.
   */
  const POLL = { slowMs: 50, times: 3 };
  /** A chain of more animation frames than this is an animation, and is not waited for. */
  const LAYOUT_FRAMES = 4;
  /**
   * A page that is not idle after this time never will be, so from then on only its slow timers are waited for. It must
   * also have drawn this many frames, since a busy host is slow.
   */
  const NEVER_IDLE = { ms: 10_000, frames: 100 };

  const { after, nextFrame, nextTask } = untrackedScheduling();
  const pending = new Set<unknown>();
  const fired = new Map<string, number>();
  const polls = new Set<string>();
  let depth = 0;
  let changed = false;
  let isNeverIdle = false;

  function track(
    start: "setTimeout" | "requestAnimationFrame",
    cancel: "clearTimeout" | "cancelAnimationFrame",
  ) {
    intercept(window, start, (call, args) => {
      const [callback, delay, ...rest] = args;
      const ms = Number(delay) || 0;
      if (typeof callback !== "function" || ms > LONGEST_TIMER_MS) return call(...args);
      const kind = ms >= POLL.slowMs ? `${ms} ${String(callback).slice(0, 200)}` : "";
      const ownDepth = start === "setTimeout" ? 0 : depth + 1;
      const id = call(
        (...given: unknown[]) => {
          if (pending.delete(name)) changed = true;
          if (kind) fired.set(kind, (fired.get(kind) ?? 0) + 1);
          if ((fired.get(kind) ?? 0) > POLL.times) polls.add(kind);
          depth = ownDepth;
          try {
            Reflect.apply(callback, window, given);
          } finally {
            depth = 0;
          }
        },
        delay,
        ...rest,
      );
      const name = `${start} ${String(id)}`;
      // A timer that the page sets in response to a key, as a search box does, is never treated as a poll.
      const respondsToInput = window.event instanceof UIEvent && window.event.isTrusted;
      if (ownDepth <= LAYOUT_FRAMES && (respondsToInput || (kind ? !polls.has(kind) : !isNeverIdle)))
        pending.add(name);
      return id;
    });
    intercept(window, cancel, (call, [id]) => {
      pending.delete(`${start} ${String(id)}`);
      return call(id);
    });
  }
  track("setTimeout", "clearTimeout");
  track("requestAnimationFrame", "cancelAnimationFrame");

  // Reads of response bodies are tracked here, since Chromium does not report the end of every body.
  for (const read of ["arrayBuffer", "blob", "json", "text"] as const) {
    intercept(Response.prototype, read, (call) => {
      const body = Promise.resolve(call());
      pending.add(body);
      return body.finally(() => pending.delete(body));
    });
  }
  new MutationObserver(() => (changed = true)).observe(document, { childList: true, subtree: true });

  /**
   * Skips short animations to their end, and returns whether there were any. The page still gets the end events. It may
   * add its listeners from a timer, so this is called only when nothing else is pending.
   */
  function finishAnimations(): boolean {
    const short = document
      .getAnimations()
      .filter(
        ({ playState, playbackRate, effect }) =>
          playState === "running" &&
          playbackRate !== 0 &&
          Number(effect?.getComputedTiming().endTime) <= LONGEST_TIMER_MS,
      );
    for (const animation of short) animation.finish();
    return short.length > 0;
  }
  /** See pending-work.ts, which knows whether a WebSocket has yet to answer. */
  const hasPendingWork = () => {
    const since: unknown = Reflect.get(window, Symbol.for("deskhand.pendingWork"));
    return typeof since === "function" && since() < 0;
  };

  // A tab in the background draws no frames.
  const frame = () => Promise.race([nextFrame(), after(50)]);

  // A cross-origin frame that is out of view draws nothing, and its timers fire only once a second.
  let isInSight = true;
  const noteSight = () =>
    new IntersectionObserver((entries) => (isInSight = entries.at(-1)?.isIntersecting ?? true)).observe(
      document.documentElement,
    );
  if (window !== top) addEventListener("DOMContentLoaded", noteSight);

  async function waitUntilIdle(frames: number): Promise<void> {
    if (window !== top && innerWidth * innerHeight === 0) return;
    const deadline = performance.now() + NEVER_IDLE.ms;
    await nextTask();
    for (
      let wanted = frames, still = 0, seen = 0;
      performance.now() < deadline || seen < NEVER_IDLE.frames;
      seen++
    ) {
      const isWaiting = pending.size > 0 || hasPendingWork() || document.readyState !== "complete";
      const isBusy = isWaiting || (!isNeverIdle && (changed || finishAnimations()));
      changed = false;
      if (!isInSight && !isWaiting) return;
      if (isBusy) [wanted, still] = [Math.max(wanted, 1), 0];
      else if (still++ >= wanted) return fired.clear();
      await frame();
    }
    fired.clear();
    isNeverIdle ||= document.readyState === "complete";
  }
  Object.defineProperty(window, "deskhandRest", { value: waitUntilIdle });
  // The second frame begins once the first has been drawn.
  Object.defineProperty(window, "deskhandDrawn", { value: () => frame().then(frame) });
}

export const NOTE_ACTIVITY = sourceOfCall(noteActivity, SCHEDULING_PARTS);

export function untilIdle(frames: number): Promise<void> | undefined {
  return window.deskhandRest?.(frames);
}

export function untilDrawn(): Promise<unknown> | undefined {
  return window.deskhandDrawn?.();
}
