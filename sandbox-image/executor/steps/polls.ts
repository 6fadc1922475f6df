/** A server that holds a request for this long is either slow or serving a long poll. */
const HELD_MS = 5000;

/**
 * Tells long polls, which no step may wait for, from slow answers, which a look-up must wait for. It identifies
 * requests by their shapes, and never treats one as a poll the first time that it is seen.
 */
export class LongPolls {
  private readonly answeredQuickly = new Set<string>();
  private readonly answeredSlowly = new Set<string>();
  private readonly renewed = new Set<string>();
  private readonly hung = new Set<string>();

  /**
   * Called when a step begins. A request that is sent from now on may be caused by the step, so it does not count as a
   * renewed poll.
   */
  noteStep(): void {
    this.answeredSlowly.clear();
  }

  noteSent(shape: string): void {
    if (this.answeredSlowly.has(shape) && !this.answeredQuickly.has(shape)) this.renewed.add(shape);
  }

  noteAnswered(shape: string, ms: number): void {
    if (ms >= HELD_MS) this.answeredSlowly.add(shape);
    // An app that hung may have recovered, so its next request is waited for again.
    else if (!this.hung.delete(shape)) this.answeredQuickly.add(shape);
  }

  /** Called when a request is still unanswered after all the time that a page gets. */
  noteHung(shape: string): void {
    if (!this.answeredQuickly.has(shape)) this.hung.add(shape);
  }

  /** A request is certainly a long poll if the page sends it again by itself once the server has answered it. */
  isCertain(shape: string): boolean {
    return this.renewed.has(shape);
  }

  isLikely(shape: string): boolean {
    return this.isCertain(shape) || this.hung.has(shape);
  }
}
