import { z } from "zod";
import { within } from "../waiting.js";
import type { DevTools } from "./devtools.js";
import { untrackedScheduling } from "./steps/dom/scheduling.js";

/** Work that a page starts this soon after input counts as caused by it. Frameworks defer handlers by a frame. */
const CAUSED_MS = 100;
/** A shorter timer falls within the quiet anyway. A longer one hides a toast or logs out, and is not worth a wait. */
const TIMER_MS = { above: 60, most: 1000 };
/** A socket that leaves a message unanswered for this long is not waited for again until it receives something. */
const REPLY_MS = 2000;
/** Chromium does not say whether a `no-store` body is being read. Our script tracks that for this long after input. */
const BODY_MS = 5000;
/** A page that shows an alert never answers. Any other page is idle by the time it is asked, and answers at once. */
const ANSWER_MS = 250;

const KEY = 'Symbol.for("deskhand.pendingWork")';

/**
 * Runs in each frame before the page's own scripts. It records when each piece of work that input started will
 * end: a timer, a WebSocket's reply, the reading of a body. It runs in the main world, since only that sees those calls.
 */
export const TRACK_PENDING_WORK = `if (!(${KEY} in window)) {
  (${String(untrackedScheduling)})();
  const now = performance.now.bind(performance);
  const ends = new Map();
  const silent = new WeakSet();
  let inputAt = -Infinity;
  const caused = () => now() - inputAt < ${CAUSED_MS};
  const after = (owner, name, note) => {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, args) {
        const result = Reflect.apply(original, self, args);
        note(self, args, result);
        return result;
      },
    });
  };

  for (const type of ["pointerdown", "pointerup", "keydown", "keyup", "input", "change", "wheel"]) {
    addEventListener(type, ({ isTrusted }) => {
      if (isTrusted) inputAt = now();
    }, { capture: true, passive: true });
  }
  after(window, "setTimeout", (_, [, ms], timer) => {
    if (typeof ms === "number" && ms > ${TIMER_MS.above} && ms <= ${TIMER_MS.most} && caused()) ends.set(timer, now() + ms);
  });
  after(window, "clearTimeout", (_, [timer]) => ends.delete(timer));
  after(WebSocket.prototype, "send", (socket) => {
    if (!caused() || silent.has(socket)) return;
    // The socket counts as silent until it receives a message.
    silent.add(socket);
    const end = now() + ${REPLY_MS};
    ends.set(socket, end);
    socket.addEventListener("message", () => {
      silent.delete(socket);
      ends.set(socket, Math.min(now(), end));
    }, { once: true });
  });
  for (const read of ["arrayBuffer", "blob", "json", "text"]) {
    after(Response.prototype, read, (response, _, body) => {
      if (now() - inputAt > ${BODY_MS}) return;
      ends.set(response, inputAt + ${BODY_MS});
      const over = () => ends.set(response, now());
      body.then(over, over);
    });
  }

  Object.defineProperty(window, ${KEY}, { value: () => {
    for (const [cause, end] of ends) if (end < now() - 1000) ends.delete(cause);
    return Math.min(1000, ...[...ends.values()].map((end) => now() - end));
  } });
}`;

/** A frame of another origin throws. If it is of another site too, it has its own session and is asked there. */
const ASK = `(function since(frame) {
  let own = 1000;
  try { own = frame[${KEY}]() } catch {}
  return Math.min(own, ...Array.from({ length: frame.length }, (_, at) => since(frame[at])));
})(window)`;

const Answer = z.object({ result: z.object({ value: z.number() }) });

/**
 * How many milliseconds ago the last work that input started in these pages ended, or 0 while some is pending.
 * During such work nothing moves and no request is open, as in a search field that waits for a pause in typing.
 */
export async function sincePendingWork(devtools: DevTools, sessions: string[]): Promise<number> {
  const answers = sessions.map(async (session) => {
    const asking = devtools.ask(
      Answer,
      "Runtime.evaluate",
      { expression: ASK, returnByValue: true },
      session,
    );
    const answer = await within(ANSWER_MS, asking).catch(() => undefined);
    return Math.max(answer?.result.value ?? Infinity, 0);
  });
  return Math.min(...(await Promise.all(answers)));
}
