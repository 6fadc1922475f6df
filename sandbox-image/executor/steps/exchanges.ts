import { EventEmitter, once } from "node:events";
import { unescape } from "node:querystring";
import { z } from "zod";
import { isReadingCall, isReadMethod, shapeOf } from "../../../requests/shape.js";
import type { FailedRequest } from "../../../task/page-step.js";
import { containsWholeWords } from "../../../task/values.js";
import { within } from "../../waiting.js";
import type { DevTools } from "../devtools.js";
import { BackgroundRequests } from "./background.js";
import { AWAITED, DATA, type Exchange, MAX_TRACKED_REQUESTS, troubleWith } from "./exchange.js";
import { Answered, Failed, Identified, Sent } from "./network-events.js";
import { parseRequest, type SentRequest } from "./request.js";
import { SaveRequests } from "./save-requests.js";

/** A form's request follows its submission within this time, unless the page has cancelled it. */
const NAVIGATION_MS = 1000;

/** Pages also fetch icons, styles and code by script. Those hold no records, so they may come from the cache. */
const ASSET = /^(image|font)\/|\/(css|javascript|wasm)$/;

const RETURN_ADDRESS = /(?<=^|&)[\w.-]*(back|return|redirect|next)[\w.-]*=(https?%3A)?%2F[^&]*/gi;

/** Tracks the browser's requests for a row: which are open, and which have failed. */
export class Exchanges {
  /** The values that identify the row. Nothing is recorded until they are set. */
  key: string[] | undefined;
  /** How many requests have begun. */
  count = 0;
  /** The shapes of the requests other than GET that have succeeded outside a save and outside the model's work. */
  readonly shapes = new Set<string>();
  /** The status of the last page that was loaded. */
  pageStatus: number | undefined;
  /** That page came from the browser's cache. */
  isPageCached = false;
  /** A step is opening a page or filling a field, which in a routine never counts as saving. */
  isFilling = false;
  readonly background = new BackgroundRequests();
  readonly save = new SaveRequests(this.background);
  private readonly open = new Map<string, Exchange>();
  private readonly navigating = new Map<string, number>();
  private sincePage: Exchange[] = [];
  /** While a request is held for a person, this has the requests that steps would otherwise wait for. */
  private held: Exchange[] | undefined;
  private readonly changes = new EventEmitter();

  listen(devtools: DevTools): void {
    this.open.clear();
    let bypassesCache = false;
    const bypassCache = (session: string | undefined) =>
      void devtools.send("Network.setCacheDisabled", { cacheDisabled: true }, session).catch(() => {});
    devtools.on("Target.attachedToTarget", z.object({ sessionId: z.string() }), ({ sessionId }) => {
      if (bypassesCache) bypassCache(sessionId);
    });
    devtools.on("Network.requestWillBeSent", Sent, (sent) => this.began(sent));
    devtools.on("Network.responseReceived", Answered, ({ requestId, response }, session) => {
      const exchange = this.open.get(requestId);
      if (!exchange) return;
      const isPage = exchange.type === "Document" && this.pageStatus === undefined;
      this.answered(exchange, response.status);
      if (isPage && response.fromDiskCache) {
        this.isPageCached = true;
        this.end(requestId, "stale");
      } else if (response.fromDiskCache && DATA.includes(exchange.type) && !ASSET.test(response.mimeType)) {
        // A look-up is evidence only if the server answers it, so the cache is disabled in all tabs for the next try.
        bypassesCache = true;
        bypassCache(session);
        this.end(requestId, "stale");
      }
      // Chromium reports the end of such a body only when the page has read it, which may be never.
      if (exchange.type === "Fetch" && /no-store/i.test(Object.values(response.headers).join()))
        this.end(requestId, "done");
    });
    devtools.on("Network.loadingFinished", Identified, ({ requestId }) => this.end(requestId, "done"));
    devtools.on("Network.loadingFailed", Failed, ({ requestId, canceled }) =>
      this.end(requestId, canceled ? "dropped" : "failed"),
    );
    devtools.on("Network.webSocketFrameSent", Identified, () => this.save.noteSocketMessage());
    devtools.on("Page.frameRequestedNavigation", z.object({ frameId: z.string(), url: z.string() }), (to) => {
      if (this.key && to.url.startsWith("http")) this.navigating.set(to.frameId, performance.now());
    });
    // Chromium reports no end for the requests of a document that is gone.
    const Navigated = z.object({ frame: z.object({ id: z.string(), loaderId: z.string() }) });
    devtools.on("Page.frameNavigated", Navigated, ({ frame }) =>
      this.dropOldRequests(frame.id, frame.loaderId),
    );
    devtools.on("Page.frameDetached", z.object({ frameId: z.string() }), ({ frameId }) =>
      this.dropOldRequests(frameId),
    );
  }

  /**
   * Whether a request contains the row's key. A sign-in form's return URL is ignored, since it may contain the key too.
   */
  hasKey({ url, postData = "" }: SentRequest): boolean {
    const raw = `${url.replace(/^\w+:\/\/[^/]*/, "")}\n${postData.replace(RETURN_ADDRESS, "")}`;
    const texts = [raw, unescape(raw.replaceAll("+", " "))];
    return (this.key ?? []).some((value) => texts.some((text) => containsWholeWords(text, value)));
  }

  /** A fresh page is about to be opened. */
  newPage(): void {
    if (!this.isPageCached) this.background.notePage(this.sincePage);
    this.sincePage = [];
    this.save.noteFreshPage();
    this.pageStatus = undefined;
    this.isPageCached = false;
    this.stopWaiting();
  }

  get isHeld(): boolean {
    return this.held !== undefined;
  }

  /** Called when one of the open requests is held for a person. Steps then stop waiting for all of them. */
  noteHeld(): void {
    this.held = [...(this.held ?? []), ...[...this.open.values()].filter(({ isOverdue }) => !isOverdue)];
    this.stopWaiting();
  }

  /**
   * Called when no request is held any longer. Those that are still open are on their way to the app, so steps wait for
   * them again.
   */
  noteReleased(): void {
    for (const exchange of this.held ?? [])
      if (exchange.state === "open") Object.assign(exchange, { isOverdue: false, began: performance.now() });
    this.held = undefined;
  }

  /**
   * Waits for `answer`, but returns undefined once a request is held, since a frame whose navigation is held never
   * answers.
   */
  async unlessHeld<T>(answer: Promise<T>, limitMs: number, signal: AbortSignal): Promise<T | undefined> {
    let result: { value: T } | undefined;
    const answered = answer.then((value) => (result = { value }));
    for (
      const deadline = performance.now() + limitMs;
      !result && !this.isHeld && performance.now() < deadline;
    )
      await this.nextChange(deadline - performance.now(), signal, answered);
    return result?.value;
  }

  /** Waits for the open requests. One that takes longer than `patienceMs` may be a long poll, and is given up on. */
  async untilAnswered(patienceMs: number, signal: AbortSignal) {
    for (;;) {
      const now = performance.now();
      const ends = [...this.navigating.values()].map((since) => since + NAVIGATION_MS);
      for (const exchange of this.open.values()) {
        if (exchange.isOverdue) continue;
        const end = exchange.began + patienceMs;
        if (end <= now) {
          exchange.isOverdue = true;
          this.background.polls.noteHung(exchange.shape);
        }
        ends.push(end);
      }
      const wait = Math.min(...ends.filter((end) => end > now)) - now;
      if (wait === Number.POSITIVE_INFINITY) return this.navigating.clear();
      await this.nextChange(wait, signal);
    }
  }

  /** Waits for the answers to what may be a save, even where steps have given up on them. */
  async untilWritesAnswered(limitMs: number, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (this.save.hasUnanswered && !this.isHeld && performance.now() < deadline)
      await this.nextChange(deadline - performance.now(), signal);
  }

  /**
   * The first failed request since the page was opened that may have left it stale. One that has never worked is
   * ignored, unless a list `isEmpty` without a search for the key, since the request may then be the one that fills the
   * list.
   */
  trouble(isEmpty = false): FailedRequest | undefined {
    const mayLackData = isEmpty && !this.sincePage.some(({ hasKey }) => hasKey);
    for (const exchange of this.sincePage) {
      const trouble = troubleWith(exchange);
      if (trouble && !this.background.mayFail(exchange, mayLackData)) return trouble;
    }
    return undefined;
  }

  /** Returns a function that counts the page's requests for data from now on, and names the first that failed. */
  fromNow(): () => { count: number; failed: string | undefined } {
    const now = performance.now();
    return () => {
      const sent = this.sincePage.filter(
        (one) => one.began >= now && one.isSameHost && DATA.includes(one.type),
      );
      return { count: sent.length, failed: sent.find(({ status = 500 }) => status >= 400)?.name };
    };
  }

  private stopWaiting(): void {
    for (const exchange of this.open.values()) exchange.isOverdue = true;
    this.changes.emit("change");
  }

  private began({ requestId, type, frameId, documentURL, request, redirectResponse }: z.infer<typeof Sent>) {
    const redirected = this.open.get(requestId);
    if (redirected && redirectResponse) {
      redirected.firstStatus ??= redirectResponse.status;
      redirected.redirects++;
      return;
    }
    const isRead = isReadMethod(request.method);
    if (!this.key || !request.url.startsWith("http") || (isRead && !AWAITED.includes(type))) return;
    const parsed = parseRequest(request);
    const exchange: Exchange = {
      name: `${request.method} ${request.url.replace(/[?#].*/s, "")}`,
      shape: shapeOf(parsed),
      type,
      frame: frameId,
      isRead,
      hasKey: this.hasKey(request),
      mayBeSave: this.save.isWatched,
      seemsHarmless: this.isFilling || isReadingCall(parsed),
      isSameHost: URL.parse(documentURL)?.host === URL.parse(request.url)?.host,
      began: performance.now(),
      redirects: 0,
      state: "open",
    };
    this.background.polls.noteSent(exchange.shape);
    exchange.isOverdue = !AWAITED.includes(type) || this.background.isPoll(exchange);
    if (type === "Document") this.navigating.delete(frameId);
    if (!exchange.isOverdue) this.count++;
    this.open.set(requestId, exchange);
    if (this.sincePage.length < MAX_TRACKED_REQUESTS) this.sincePage.push(exchange);
    this.save.noteSent(exchange);
    this.changes.emit("change");
  }

  private answered(exchange: Exchange, status: number): void {
    exchange.firstStatus ??= status;
    exchange.status = status;
    if (status < 400) this.background.noteSuccess(exchange);
    if (status < 400 && !exchange.isRead && !exchange.mayBeSave) this.shapes.add(exchange.shape);
    if (exchange.type === "Document") {
      this.pageStatus ??= status;
      this.save.noteShown(exchange);
    }
    this.changes.emit("change");
  }

  private end(id: string, state: Exchange["state"]): void {
    const exchange = this.open.get(id);
    if (!exchange) return;
    exchange.state = state;
    this.open.delete(id);
    this.changes.emit("change");
  }

  /**
   * Drops the open requests of a frame's old document. The new document's own request is kept: its id is that of the
   * loader.
   */
  private dropOldRequests(frame: string, loader?: string): void {
    for (const [id, exchange] of this.open)
      if (exchange.frame === frame && id !== loader) this.end(id, "dropped");
  }

  private async nextChange(
    limitMs: number,
    signal: AbortSignal,
    ...others: Promise<unknown>[]
  ): Promise<void> {
    const over = new AbortController();
    const changed = once(this.changes, "change", { signal: AbortSignal.any([signal, over.signal]) });
    await within(limitMs, Promise.race([changed, ...others])).finally(() => over.abort());
  }
}
