/**
 * A request that has had no answer for this long is probably a long poll. This is above the cap on a wait, so
 * that the first screenshot says that the page was still loading.
 */
const MAX_AWAITED_MS = 6000;
/** A long poll asks again as soon as it has its answer, after a wait that no quick request takes. */
const LONG_POLL = { waitsMs: 300, againMs: 100 };
/** A chain of calls to one endpoint looks like a long poll too, so this many in a row after input are still awaited. */
const MAX_CHAIN = 4;
/** Chromium does not report the end of every request, so the oldest are forgotten. */
const MAX_REMEMBERED = 1000;

interface Request {
  path: string;
  /** The frame or worker that sent the request, which ends when its owner does. */
  owner: string;
  began: number;
  awaited: boolean;
}

const pathOf = (url: string) => url.replace(/[?#].*/s, "");

/** The browser's unanswered requests, and which of them the screen is likely to be waiting for. */
export class Requests {
  private readonly open = new Map<string, Request>();
  private lastLong: { path: string; ended: number } | undefined;
  /** How often each path was asked for since the last input. */
  private readonly counts = new Map<string, number>();
  /** Paths that a page polls without pause, and when it last did. */
  private readonly polled = new Map<string, number>();
  private readonly held = new Set<string>();
  private answeredAt = 0;

  /** A redirect begins the same request again. */
  began(id: string, { url, owner }: { url: string; owner: string }, now: number): void {
    const path = pathOf(url);
    const asksAgain = this.lastLong?.path === path && now - this.lastLong.ended < LONG_POLL.againMs;
    const polls = now - (this.polled.get(path) ?? Number.NEGATIVE_INFINITY) < MAX_AWAITED_MS;
    if (polls) this.polled.set(path, now);
    this.counts.set(path, (this.counts.get(path) ?? 0) + 1);
    this.open.set(id, { path, owner, began: now, awaited: !asksAgain && !polls });
    for (const map of [this.open, this.counts]) {
      const [oldest = ""] = map.keys();
      if (map.size > MAX_REMEMBERED) map.delete(oldest);
    }
  }

  ended(id: string, now: number): void {
    const request = this.open.get(id);
    if (!request) return;
    this.open.delete(id);
    if (request.awaited) this.answeredAt = now;
    const inChain = request.awaited && (this.counts.get(request.path) ?? 0) < MAX_CHAIN;
    if (!inChain && !this.held.has(id) && now - request.began >= LONG_POLL.waitsMs)
      this.lastLong = { path: request.path, ended: now };
  }

  isOpen(url: string): boolean {
    return [...this.open.values()].some(({ path }) => path === pathOf(url));
  }

  /** Forgets the requests of a document or worker that is gone, since Chromium does not report their end. */
  orphan(owner: string, except?: string): void {
    for (const [id, request] of this.open) if (request.owner === owner && id !== except) this.open.delete(id);
  }

  clear(): void {
    this.open.clear();
  }

  /** Notes input. A request that follows it is awaited, even if it looks like a long poll. */
  input(): void {
    this.lastLong = undefined;
    this.counts.clear();
  }

  /** Stops waiting for the requests that are open now. */
  disregard(): void {
    for (const request of this.open.values()) request.awaited = false;
  }

  /** Stops waiting for a request that the guard holds for approval. Its answer may then come at any moment. */
  hold(): void {
    for (const [id, { awaited }] of this.open) if (awaited) this.held.add(id);
    this.disregard();
  }

  /** Whether a request is held, or was when the screen last settled. */
  get holding(): boolean {
    return this.held.size > 0;
  }

  /** Whether a request that was held has had no answer yet. */
  get awaitsPerson(): boolean {
    return [...this.held].some((id) => this.open.has(id));
  }

  screenSettled(): void {
    for (const id of this.held) if (!this.open.has(id)) this.held.delete(id);
  }

  /** Called after a wait has timed out. A path that was requested repeatedly counts as polled until that stops. */
  ignorePolls(now: number): void {
    for (const [path, count] of this.counts) if (count >= 3) this.polled.set(path, now);
    for (const request of this.open.values())
      if (this.polled.get(request.path) === now) request.awaited = false;
  }

  /** The last moment at which an answer was awaited, which is `now` while one is. */
  awaitedAt(now: number): number {
    const waiting = [...this.open.values()].some(
      ({ awaited, began }) => awaited && now - began < MAX_AWAITED_MS,
    );
    return waiting ? now : this.answeredAt;
  }
}
