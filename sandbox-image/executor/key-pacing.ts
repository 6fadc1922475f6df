import { z } from "zod";
import { isJson } from "../../task/text.js";
import { within } from "../waiting.js";
import type { DevTools } from "./devtools.js";
import { KEY_BINDING, type KeyReport, REPORT_KEYS } from "./steps/dom/key-reports.js";

/** A text up to this long is paced to its end, since a mask may first act on a long number's last digits. */
const SHORT_TEXT_KEYS = 100;
/** In a longer text, a field that has taken this many keys in a row without editing itself gets the rest at full speed. */
const PLAIN_AFTER_KEYS = 16;
/** A page on an idle machine has reported a key well within this time. After it, the key may have gone elsewhere. */
const USUAL_MS = 40;
/** A frame that has been removed never reports that it is done. */
const BUSY_MS = 2500;

const Called = z.object({ name: z.string(), payload: z.string(), executionContextId: z.int() });
const Report = z.object({
  isBusy: z.boolean(),
  gotKey: z.boolean(),
  editedLate: z.boolean(),
  movedFocus: z.boolean().optional(),
}) satisfies z.ZodType<KeyReport>;

/** Has each frame of this session report its keys from now on. */
export function askForKeys(devtools: DevTools, session: string): Promise<unknown>[] {
  const script = { source: REPORT_KEYS, runImmediately: true };
  return [
    devtools.send("Runtime.addBinding", { name: KEY_BINDING }, session),
    devtools.send("Page.addScriptToEvaluateOnNewDocument", script, session),
  ];
}

/** Keeps a key from overtaking what a page does about the key before it, such as moving the caret on a timer. */
export class KeyPacing {
  private readonly waiting: (() => void)[] = [];
  /** Since when each busy frame has been so. */
  private readonly busy = new Map<string, number>();
  private keys = 0;
  /** How many more keys are waited for, one by one. */
  private watchedKeys = 0;

  listen(devtools: DevTools): void {
    devtools.on("Runtime.bindingCalled", Called, ({ name, payload, executionContextId }, session) => {
      const report = name === KEY_BINDING && isJson(payload) && Report.safeParse(JSON.parse(payload)).data;
      if (!report) return;
      const frame = `${session} ${executionContextId}`;
      if (report.isBusy) this.busy.set(frame, performance.now());
      else this.busy.delete(frame);
      if (report.gotKey) this.keys++;
      if (report.editedLate || report.movedFocus)
        this.watchedKeys = Math.max(this.watchedKeys, PLAIN_AFTER_KEYS);
      this.wake();
    });
    // A busy frame sends no further report after these events.
    for (const event of ["Page.javascriptDialogOpening", "Runtime.executionContextsCleared"])
      devtools.on(event, z.unknown(), (_, session) => this.forget(session));
    devtools.on("Target.detachedFromTarget", z.object({ sessionId: z.string() }), ({ sessionId }) =>
      this.forget(sessionId),
    );
  }

  /** The next `keys` go to a field of which nothing is known yet. */
  beginText(keys: number): void {
    this.watchedKeys = keys <= SHORT_TEXT_KEYS ? keys : PLAIN_AFTER_KEYS;
  }

  /**
   * Has `press` send one key, and waits for the page's answer to it unless the field has shown that it never edits itself.
   * `untilDelivered` waits until the key has arrived wherever it went, which may be the address bar or a PDF.
   */
  async send(press: () => unknown, untilDelivered: () => Promise<unknown>): Promise<void> {
    const before = this.keys;
    await press();
    if (this.watchedKeys === 0) return;
    this.watchedKeys--;
    const hasArrived = () => this.keys > before;
    if (!(await this.until(hasArrived, USUAL_MS))) {
      await this.untilDone();
      if (!hasArrived()) await untilDelivered();
      await this.untilDone();
      if (!(await this.until(hasArrived, USUAL_MS))) this.watchedKeys = 0;
    }
    await this.untilDone();
  }

  /** Waits until no page is still answering the input that it has had. */
  async untilDone(): Promise<void> {
    const leftMs = Math.max(...this.busy.values()) + BUSY_MS - performance.now();
    if (!(await this.until(() => this.busy.size === 0, leftMs))) this.busy.clear();
  }

  private forget(session: string | undefined): void {
    for (const frame of this.busy.keys()) if (frame.startsWith(`${session} `)) this.busy.delete(frame);
    this.wake();
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  private async until(holds: () => boolean, limitMs: number): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    while (!holds() && performance.now() < deadline)
      await within(deadline - performance.now(), new Promise<void>((resolve) => this.waiting.push(resolve)));
    return holds();
  }
}
