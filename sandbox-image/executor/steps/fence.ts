import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isReadingCall, isReadMethod, shapeOf } from "../../../requests/shape.js";
import type { Fence } from "../../../task/page-step.js";
import type { Browser } from "../browser.js";
import type { DevTools } from "../devtools.js";
import type { Exchanges } from "./exchanges.js";
import { parseRequest, type SentRequest } from "./request.js";

/** Paths of search forms, which may be sent by POST and then contain the key too. */
const SEARCH = /(search|query|find|list|filter|lookup|autocomplete)[\w.]*\/?$/i;

const Paused = z.object({
  requestId: z.string(),
  request: z.object({ method: z.string(), url: z.string(), postData: z.string().optional() }),
});

/**
 * Blocks the browser's writes while a row must save nothing. It guards only against mistakes. Hostile pages are the
 * proxy's job.
 */
export class WriteFence {
  /** The first request that was blocked since this was last cleared. */
  firstBlocked: string | undefined;
  private fence: Fence | null = null;
  private listening: DevTools | undefined;

  constructor(
    private readonly browser: Browser,
    private readonly exchanges: Exchanges,
  ) {}

  async set(fence: Fence | null): Promise<void> {
    const isSame = isDeepStrictEqual(fence, this.fence);
    // A restarted browser has no fence, so it must be set again there.
    if (isSame && (!fence || this.listening === (await this.browser.running()).devtools)) return;
    // A page may save when it is left, or on a timer, so the pages are left before the fence is lifted.
    if (!isSame && this.fence?.keeps === "unknown") await this.browser.leavePages();
    this.fence = fence;
    const { devtools: browser } = await this.browser.running();
    if (this.listening !== browser) this.listen(browser);
    // Sent without a session, this applies to the whole browser, including service workers.
    await browser.send(fence ? "Fetch.enable" : "Fetch.disable");
  }

  private listen(devtools: DevTools): void {
    this.listening = devtools;
    devtools.on("Fetch.requestPaused", Paused, ({ requestId, request }, session) => {
      if (session !== undefined) return;
      const keeps = this.keeps(request);
      if (keeps) this.firstBlocked ??= `${request.method} ${request.url.replace(/[?#].*/s, "")}`;
      const reply = keeps
        ? devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" })
        : devtools.send("Fetch.continueRequest", { requestId });
      // The page may have cancelled the request meanwhile.
      reply.catch(() => {});
    });
  }

  private keeps(request: SentRequest): boolean {
    const { fence, exchanges } = this;
    if (!fence || isReadMethod(request.method)) return false;
    const parsed = parseRequest(request);
    if (isReadingCall(parsed)) return false;
    if (fence.keeps === "key")
      return (
        request.method !== "POST" ||
        (exchanges.hasKey(request) && !SEARCH.test(new URL(request.url).pathname))
      );
    const shape = shapeOf(parsed);
    return !fence.shapes.includes(shape) && !exchanges.shapes.has(shape);
  }
}
