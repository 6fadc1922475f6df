import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isReadingCall, isReadMethod, shapeOf } from "../../../requests/shape.js";
import type { Fence } from "../../../task/page-step.js";
import type { Browser } from "../browser.js";
import type { DevTools } from "../devtools.js";
import type { Exchanges } from "./exchanges.js";
import { parseRequest, type SentRequest } from "./request.js";

/** A search form may be sent by POST, and then has the key too. */
const SEARCH = /(search|query|find|list|filter|lookup|autocomplete)[\w.]*\/?$/i;

const Paused = z.object({
  requestId: z.string(),
  request: z.object({ method: z.string(), url: z.string(), postData: z.string().optional() }),
});

/** Keeps writes in the browser while a row must save nothing. It guards against mistakes; the proxy, against pages. */
export class WriteFence {
  /** The first request that it has kept back since this was last cleared. */
  kept: string | undefined;
  private fence: Fence | null = null;
  private listening: DevTools | undefined;

  constructor(
    private readonly browser: Browser,
    private readonly exchanges: Exchanges,
  ) {}

  async set(fence: Fence | null): Promise<void> {
    const isSame = isDeepStrictEqual(fence, this.fence);
    // A browser that has started anew knows of no fence.
    if (isSame && (!fence || this.listening === (await this.browser.running()).devtools)) return;
    // A page may save as it is left, or on a timer, so it goes before the fence does.
    if (!isSame && this.fence?.keeps === "unknown") await this.browser.leavePages();
    this.fence = fence;
    const { devtools: browser } = await this.browser.running();
    if (this.listening !== browser) this.listen(browser);
    // Without a session this holds for the whole browser, service workers too.
    await browser.send(fence ? "Fetch.enable" : "Fetch.disable");
  }

  private listen(devtools: DevTools): void {
    this.listening = devtools;
    devtools.on("Fetch.requestPaused", Paused, ({ requestId, request }, session) => {
      if (session !== undefined) return;
      const keeps = this.keeps(request);
      if (keeps) this.kept ??= `${request.method} ${request.url.replace(/[?#].*/s, "")}`;
      const reply = keeps
        ? devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" })
        : devtools.send("Fetch.continueRequest", { requestId });
      // The page may have given the request up meanwhile.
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
