import { type Exchange, isIncidental, troubleWith } from "./exchange.js";
import { LongPolls } from "./polls.js";

/** A request that has failed or hung on this many pages, and has never worked, does so in healthy runs too. */
const USUAL_AFTER_PAGES = 3;

/** Learns, by their shapes, which requests an app makes beside its work: long polls, and those that always fail. */
export class BackgroundRequests {
  readonly polls = new LongPolls();
  private readonly worked = new Set<string>();
  private readonly failedOnPages = new Map<string, number>();

  noteSuccess({ shape, began, isOverdue }: Exchange): void {
    this.polls.noteAnswered(shape, performance.now() - began);
    if (!isOverdue) this.worked.add(shape);
  }

  /** A page is left, which has made these requests. */
  notePage(exchanges: Exchange[]): void {
    const failing = exchanges.filter((exchange) => troubleWith(exchange));
    for (const shape of new Set(failing.map(({ shape }) => shape)))
      this.failedOnPages.set(shape, (this.failedOnPages.get(shape) ?? 0) + 1);
  }

  isPoll(exchange: Exchange): boolean {
    return isIncidental(exchange) && this.polls.isLikely(exchange.shape);
  }

  /** It says nothing about a save, although it may be sent beside one. */
  includes(exchange: Exchange): boolean {
    return this.isPoll(exchange) || (isIncidental(exchange) && this.hasNeverWorked(exchange, 1));
  }

  /** Its failure says nothing about its page. Where that `mayLackData`, this holds only for a poll. */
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
