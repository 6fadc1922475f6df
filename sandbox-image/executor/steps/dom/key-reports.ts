import { SCHEDULING_PARTS } from "./scheduling.js";
import { sourceOfCall } from "./source.js";

/** A binding that DevTools adds to each frame. It takes a `KeyReport` as JSON. */
export const KEY_BINDING = "deskhandKeys";

/** What a frame tells the executor about the input that it gets. */
export interface KeyReport {
  /** The frame still has scheduled work to do. */
  isBusy: boolean;
  /** Since the last report, a key was released or text was inserted without a key. */
  gotKey: boolean;
  /** Since the last report, scheduled work has changed a field's text, its caret or the focus. */
  editedLate: boolean;
  /** Another field has received the focus. */
  movedFocus?: boolean | undefined;
}

/**
 * Runs in each frame before the page's own scripts. A page may react to a key on a timer, in its next animation frame
 * or through a message, and a key that arrives before that reaction lands in the wrong place. So this reports when
 * input arrives, and again when the work that it has caused is done.
 */
function reportKeys({ untrackedScheduling, intercept }: typeof SCHEDULING_PARTS): void {
  /**
   * The longest timers that are waited for, in milliseconds. A longer one is a debounce that waits for a pause in
   * typing, and must not fire after each key. A field at its maximum length takes no next key, so there any short timer
   * counts.
   */
  const TIMER_MS = { always: 50, whileEditing: 150, inFullField: 1000 };
  /**
   * After this many keys in a field without a delayed edit, its slower timers are assumed to be unrelated to typing.
   */
  const TRIAL_KEYS = 3;
  /** Work that reschedules itself more often than this is an animation or a poll. */
  const ROUNDS = 4;

  const binding: typeof KEY_BINDING = "deskhandKeys";
  const send: unknown = Reflect.get(window, binding);
  if (typeof send !== "function") return;
  Reflect.deleteProperty(window, binding);
  const { after, nextFrame, nextTask } = untrackedScheduling();

  const state: KeyReport = { isBusy: false, gotKey: false, editedLate: false };
  /** The timers and animation frames that input has caused. `over` resolves when `end` is called. */
  const pending = new Map<string, { over: Promise<void>; end: () => void; ms: number }>();
  let field: EventTarget | undefined;
  let trialKeys = 0;
  let events = 0;
  let isKeyDown = false;
  let isInOtherWork = false;
  let wantsFrame = false;

  function report(isBusy: boolean): void {
    if (typeof send === "function") send(JSON.stringify({ ...state, isBusy }));
    Object.assign(state, { isBusy, gotKey: false, editedLate: false });
  }

  function track(start: string, cancel: string): void {
    const end = (id: unknown) => pending.get(`${start} ${String(id)}`)?.end();
    intercept(window, start, (call, args) => {
      const [callback, delay, ...rest] = args;
      if (typeof callback !== "function") return call(...args);
      const ms = Number(delay) || 0;
      const isCaused = state.isBusy && !isInOtherWork && ms <= TIMER_MS.inFullField;
      const run = (...given: unknown[]) => {
        isInOtherWork = !isCaused;
        try {
          Reflect.apply(callback, window, given);
        } finally {
          isInOtherWork = false;
          end(id);
        }
      };
      const id = call(run, ...args.slice(1, 2), ...rest);
      if (isCaused) {
        const work = { over: Promise.resolve(), end() {}, ms };
        work.over = new Promise((resolve) => (work.end = resolve));
        const name = `${start} ${String(id)}`;
        pending.set(name, work);
        void work.over.then(() => pending.delete(name));
      }
      return id;
    });
    intercept(window, cancel, (call, [id]) => {
      end(id);
      return call(id);
    });
  }
  track("setTimeout", "clearTimeout");
  track("setInterval", "clearInterval");
  track("requestAnimationFrame", "cancelAnimationFrame");

  // Frameworks schedule their work in these ways too, and have done it by the next frame.
  const schedulers: [object, string][] = [
    [MessagePort.prototype, "postMessage"],
    [window, "requestIdleCallback"],
    [Object.getPrototypeOf(Reflect.get(window, "scheduler") ?? {}), "postTask"],
  ];
  for (const [owner, name] of schedulers) {
    intercept(owner, name, (call, args) => {
      wantsFrame ||= state.isBusy && !isInOtherWork;
      return call(...args);
    });
  }

  const FIELD_EDITS = [
    "value",
    "selectionStart",
    "selectionEnd",
    "setSelectionRange",
    "setRangeText",
    "select",
  ];
  const edits: [object, string[]][] = [
    [HTMLInputElement.prototype, FIELD_EDITS],
    [HTMLTextAreaElement.prototype, FIELD_EDITS],
    [HTMLElement.prototype, ["focus", "blur"]],
    [Selection.prototype, ["addRange", "collapse", "collapseToEnd", "extend", "setBaseAndExtent"]],
  ];
  for (const [owner, names] of edits) {
    for (const name of names) {
      intercept(owner, name, (call, args) => {
        if (state.isBusy && !isInOtherWork && !(window.event instanceof UIEvent)) {
          state.editedLate = true;
          trialKeys = Number.POSITIVE_INFINITY;
        }
        return call(...args);
      });
    }
  }

  function longestTimer(): number {
    if (field instanceof HTMLInputElement && field.maxLength > 0 && field.value.length >= field.maxLength)
      return TIMER_MS.inFullField;
    return trialKeys > 0 ? TIMER_MS.whileEditing : TIMER_MS.always;
  }

  async function untilDone(): Promise<void> {
    for (let round = 0, seen = events; round < ROUNDS; round++) {
      await nextTask();
      const limit = longestTimer();
      const work: Promise<unknown>[] = [...pending.values()]
        .filter(({ ms }) => ms <= limit)
        .map(({ over }) => over);
      if (wantsFrame) work.push(nextFrame());
      wantsFrame = false;
      if (work.length === 0 && events === seen) break;
      // The wait has a timeout, since a frame that is out of view runs no animation frames.
      await Promise.race([Promise.all(work), after(2 * limit)]);
      if (events !== seen) [round, seen] = [-1, events];
    }
    report(false);
  }

  for (const type of ["keydown", "keyup", "input", "pointerup"]) {
    const note = (event: Event) => {
      if (!event.isTrusted || (event instanceof KeyboardEvent && event.key === "Shift")) return;
      const [target] = event.composedPath();
      if (type === "pointerup" && !(target instanceof Element && target.matches(":read-write"))) return;
      if (target !== field) [field, trialKeys] = [target, TRIAL_KEYS + 1];
      if (type === "keydown") trialKeys--;
      if (type.startsWith("key")) isKeyDown = type === "keydown";
      events++;
      if (!state.isBusy) {
        report(true);
        void untilDone();
      }
      state.gotKey ||= type !== "pointerup" && !isKeyDown;
    };
    addEventListener(type, note, { capture: true, passive: true });
  }
  addEventListener(
    "focusin",
    () => send(JSON.stringify({ ...state, gotKey: false, movedFocus: true })),
    true,
  );
  // A hidden page gets no more keys and its timers may stop, so it is reported as idle.
  addEventListener("visibilitychange", () => state.isBusy && report(false), true);
}

export const REPORT_KEYS = sourceOfCall(reportKeys, SCHEDULING_PARTS);
