import { EventEmitter, once } from "node:events";
import { unescape } from "node:querystring";
import { z } from "zod";
import { isReadingCall, isReadMethod, shapeOf } from "../../../requests/shape.js";
import type { SaveAnswer, Trouble, Write } from "../../../task/page-step.js";
import { hasWhole } from "../../../task/values.js";
import { within } from "../../waiting.js";
import type { DevTools } from "../devtools.js";
import { AWAITED, DATA, type Exchange, isIncidental, troubleWith } from "./exchange.js";
import { Answered, Failed, Identified, Sent } from "./network-events.js";
import { LongPolls } from "./polls.js";
import { parseRequest, type SentRequest } from "./request.js";

/** A request that has failed or hung on this many pages, and has never worked, does so in healthy runs too. */
const USUAL_AFTER_PAGES = 3;

/** A form's request follows its submission within this, unless the page has called it off. */
const NAVIGATION_MS = 1000;

/** A page that polls for hours must not fill the memory. */
const REMEMBERED = 2000;

/** Pages fetch icons, styles and code by script too. No record is in those, so the cache may answer. */
const ASSET = /^(image|font)\/|\/(css|javascript|wasm)$/;

const RETURN_ADDRESS = /(?<=^|&)[\w.-]*(back|return|redirect|next)[\w.-]*=(https?%3A)?%2F[^&]*/gi;

/** The browser's requests as a row sees them: which are open, which went wrong, and what a save sent. */
export class Exchanges {
  /** The values that identify the row. Nothing is recorded until they are set. */
  key: string[] | undefined;
  /** How many requests have begun. */
  count = 0;
  /** The shapes of the requests other than GET that have worked, and were no part of a save or of the model's work. */
  readonly shapes = new Set<string>();
  /** The status of the last page that was loaded. */
  pageStatus: number | undefined;
  /** The browser's cache has answered for that page. */
  isPageCached = false;
  /** A step is opening a page or filling a field, which in a routine never counts as saving. */
  isFilling = false;
  readonly polls = new LongPolls();
  private readonly open = new Map<string, Exchange>();
  private readonly navigating = new Map<string, number>();
  private sincePage: Exchange[] = [];
  private sinceWatch: Exchange[] = [];
  private shownPage: Exchange | undefined;
  private isWatched = false;
  /** The model's work is watched, which goes on from page to page. */
  private isModels = false;
  /** While a request waits for a person: those that steps would otherwise wait for. */
  private held: Exchange[] | undefined;
  private spokeOnSocket = false;
  private readonly worked = new Set<string>();
  private readonly failedOnPages = new Map<string, number>();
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
        // A look-up is evidence only if the server answers it. Its next try will be, in any tab.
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
    devtools.on("Network.webSocketFrameSent", Identified, () => (this.spokeOnSocket = true));
    devtools.on("Page.frameRequestedNavigation", z.object({ frameId: z.string(), url: z.string() }), (to) => {
      if (this.key && to.url.startsWith("http")) this.navigating.set(to.frameId, performance.now());
    });
    // The requests of a document that is gone end without a word.
    const Navigated = z.object({ frame: z.object({ id: z.string(), loaderId: z.string() }) });
    devtools.on("Page.frameNavigated", Navigated, ({ frame }) => this.orphan(frame.id, frame.loaderId));
    devtools.on("Page.frameDetached", z.object({ frameId: z.string() }), ({ frameId }) =>
      this.orphan(frameId),
    );
  }

  /** The address to which a sign-in form returns may have the key too, and says nothing of what the form does. */
  hasKey({ url, postData = "" }: SentRequest): boolean {
    const raw = `${url.replace(/^\w+:\/\/[^/]*/, "")}\n${postData.replace(RETURN_ADDRESS, "")}`;
    const texts = [raw, unescape(raw.replaceAll("+", " "))];
    return (this.key ?? []).some((value) => texts.some((text) => hasWhole(text, value)));
  }

  /** A fresh page is about to be opened. */
  newPage(): void {
    const failing = this.isPageCached ? [] : this.sincePage.filter((exchange) => troubleWith(exchange));
    for (const shape of new Set(failing.map(({ shape }) => shape)))
      this.failedOnPages.set(shape, (this.failedOnPages.get(shape) ?? 0) + 1);
    this.sincePage = [];
    this.isWatched &&= this.isModels;
    this.pageStatus = undefined;
    this.isPageCached = false;
    this.disregard();
  }

  /** What is sent from now on may be a save. */
  watch(isModels: boolean): void {
    this.isModels = isModels;
    this.sinceWatch = [];
    this.isWatched = true;
    this.spokeOnSocket = false;
  }

  get isHeld(): boolean {
    return this.held !== undefined;
  }

  /** One of the open requests waits for a person, so no step must wait for them. */
  noteHeld(): void {
    this.held = [...(this.held ?? []), ...[...this.open.values()].filter(({ isOverdue }) => !isOverdue)];
    this.disregard();
  }

  /** Nothing waits for a person any longer, so what is still open is on its way to the app. */
  noteReleased(): void {
    for (const exchange of this.held ?? [])
      if (exchange.state === "open") Object.assign(exchange, { isOverdue: false, began: performance.now() });
    this.held = undefined;
  }

  /** A frame whose navigation is held answers nothing, so this also ends, with undefined, once a request is held. */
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
          this.polls.noteHung(exchange.shape);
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
    const isAwaited = (one: Exchange) =>
      one.state === "open" &&
      one.status === undefined &&
      (!one.isRead || one.type === "Document") &&
      !this.isBackground(one);
    while (this.sinceWatch.some(isAwaited) && !this.isHeld && performance.now() < deadline)
      await this.nextChange(deadline - performance.now(), signal);
  }

  /**
   * The first request since the page was opened whose failure may have left it stale. One that has never worked is
   * overlooked, unless a list `isEmpty` without a search for the key, since it may then be the list's own.
   */
  trouble(isEmpty = false): Trouble | undefined {
    const mayLackData = isEmpty && !this.sincePage.some(({ hasKey }) => hasKey);
    for (const exchange of this.sincePage) {
      const trouble = troubleWith(exchange);
      const isUsual =
        this.polls.isCertain(exchange.shape) ||
        (!mayLackData && this.hasNeverWorked(exchange, USUAL_AFTER_PAGES));
      if (trouble && !(isUsual && isIncidental(exchange) && exchange.status !== 429)) return trouble;
    }
    return undefined;
  }

  /** Makes a function that tells how many requests for data the page has made from now on, and one that did not work. */
  fromNow(): () => { count: number; failed: string | undefined } {
    const now = performance.now();
    return () => {
      const sent = this.sincePage.filter((one) => one.began >= now && one.isOwn && DATA.includes(one.type));
      return { count: sent.length, failed: sent.find(({ status = 500 }) => status >= 400)?.name };
    };
  }

  /** What was sent since `watch`. With `reads`, all counts, even a GET where nothing else was sent, as some forms save so. */
  writes(reads: boolean): Write[] {
    const sent = this.sinceWatch.filter(
      (exchange) => !this.isBackground(exchange) && (reads || !exchange.isAside),
    );
    const others = sent.filter(({ isRead }) => !isRead);
    const writes = (
      others.length > 0 || !reads ? others : sent.filter(({ type }) => DATA.includes(type))
    ).map((exchange) => ({
      status: exchange.firstStatus,
      isOpen: exchange.state === "open",
      hasKey: exchange.hasKey,
      isShown: exchange === this.shownPage && exchange.redirects <= 1,
    }));
    return this.spokeOnSocket
      ? [...writes, { status: 101, isOpen: false, hasKey: true, isShown: false }]
      : writes;
  }

  private disregard(): void {
    for (const exchange of this.open.values()) exchange.isOverdue = true;
    this.changes.emit("change");
  }

  /** See `SaveAnswer`. A new page, a GET with the key and a socket's message may all be saves. */
  only(): SaveAnswer["only"] {
    const sent = this.sinceWatch.filter((exchange) => !this.isBackground(exchange));
    if (
      this.spokeOnSocket ||
      sent.some(({ type, isRead, hasKey }) => type === "Document" || (isRead && hasKey))
    )
      return undefined;
    return sent.every(({ isRead, isAside }) => isRead || isAside) ? "reads" : "calls";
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
      mayBeSave: this.isWatched,
      isAside: this.isFilling || isReadingCall(parsed),
      isOwn: URL.parse(documentURL)?.host === URL.parse(request.url)?.host,
      began: performance.now(),
      redirects: 0,
      state: "open",
    };
    this.polls.noteSent(exchange.shape);
    exchange.isOverdue = !AWAITED.includes(type) || this.isPoll(exchange);
    if (type === "Document") this.navigating.delete(frameId);
    if (!exchange.isOverdue) this.count++;
    this.open.set(requestId, exchange);
    if (this.sincePage.length < REMEMBERED) this.sincePage.push(exchange);
    if (this.isWatched && (!isRead || this.sinceWatch.length < REMEMBERED)) this.sinceWatch.push(exchange);
    this.changes.emit("change");
  }

  private answered(exchange: Exchange, status: number): void {
    exchange.firstStatus ??= status;
    exchange.status = status;
    if (status < 400) this.polls.noteAnswered(exchange.shape, performance.now() - exchange.began);
    if (status < 400 && !exchange.isOverdue) this.worked.add(exchange.shape);
    if (status < 400 && !exchange.isRead && !exchange.mayBeSave) this.shapes.add(exchange.shape);
    if (exchange.type === "Document") {
      this.pageStatus ??= status;
      this.shownPage = exchange;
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

  /** A document's own request has the id of its loader. */
  private orphan(frame: string, loader?: string): void {
    for (const [id, exchange] of this.open)
      if (exchange.frame === frame && id !== loader) this.end(id, "dropped");
  }

  private isPoll(exchange: Exchange): boolean {
    return isIncidental(exchange) && this.polls.isLikely(exchange.shape);
  }

  /** It says nothing about a save, although it may be sent beside one. */
  private isBackground(exchange: Exchange): boolean {
    return this.isPoll(exchange) || (isIncidental(exchange) && this.hasNeverWorked(exchange, 1));
  }

  private hasNeverWorked({ shape }: Exchange, pages: number): boolean {
    return !this.worked.has(shape) && (this.failedOnPages.get(shape) ?? 0) >= pages;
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
