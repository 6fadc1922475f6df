import { type Exchange, isIncidental, troubleWith } from "./exchange.js";
import { LongPolls } from "./polls.js";

/** If a request has failed or hung on this many pages and has never worked, its failure is normal for the app. */
const USUAL_AFTER_PAGES = 3;

/** Learns the shapes of the requests that an app makes in the background: long polls, and requests that always fail. */
export class BackgroundRequests {
  readonly polls = new LongPolls();
  private readonly worked = new Set<string>();
  private readonly failedOnPages = new Map<string, number>();

  noteSuccess({ shape, began, isOverdue }: Exchange): void {
    this.polls.noteAnswered(shape, performance.now() - began);
    if (!isOverdue) this.worked.add(shape);
  }

  /** Called when a page is left, with the requests that it made. */
  notePage(exchanges: Exchange[]): void {
    const failing = exchanges.filter((exchange) => troubleWith(exchange));
    for (const shape of new Set(failing.map(({ shape }) => shape)))
      this.failedOnPages.set(shape, (this.failedOnPages.get(shape) ?? 0) + 1);
  }

  isPoll(exchange: Exchange): boolean {
    return isIncidental(exchange) && this.polls.isLikely(exchange.shape);
  }

  /** Whether a request is a background request, which says nothing about a save even if it is sent at the same time. */
  includes(exchange: Exchange): boolean {
    return this.isPoll(exchange) || (isIncidental(exchange) && this.hasNeverWorked(exchange, 1));
  }

  /** Whether a request's failure can be ignored. If the page `mayLackData`, only a long poll's can. */
  mayFail(exchange: Exchange, mayLackData: boolean): boolean {
    const isUsual =
      this.polls.isCertain(exchange.shape) ||
      (!mayLackData && this.hasNeverWorked(exchange, USUAL_AFTER_PAGES));
    return isUsual && isIncidental(exchange) && exchange.status !== 429;
  }

  private hasNeverWorked({ shape }: Exchange, pages: number): boolean {
    return !this.worked.has(shape) && (this.failedOnPages.get(shape) ?? 0) >= pages;
  }
}
