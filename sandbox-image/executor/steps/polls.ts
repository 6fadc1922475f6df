/** A server that holds a request for this long is either slow or has nothing to say yet. */
const HELD_MS = 5000;

/**
 * Tells long polls, which no step may wait for, from slow answers, which a look-up must wait for. It knows requests
 * by their shapes, and takes none for a poll on its first showing.
 */
export class LongPolls {
  private readonly prompt = new Set<string>();
  private readonly held = new Set<string>();
  private readonly renewed = new Set<string>();
  private readonly hung = new Set<string>();

  /** A step begins. What is sent from now on may be its doing. */
  noteStep(): void {
    this.held.clear();
  }

  noteSent(shape: string): void {
    if (this.held.has(shape) && !this.prompt.has(shape)) this.renewed.add(shape);
  }

  noteAnswered(shape: string, ms: number): void {
    if (ms >= HELD_MS) this.held.add(shape);
    // An app that hung may have recovered, so its next request is waited for again.
    else if (!this.hung.delete(shape)) this.prompt.add(shape);
  }

  /** It has had all the time that a page gets. */
  noteHung(shape: string): void {
    if (!this.prompt.has(shape)) this.hung.add(shape);
  }

  /** The page sends it again, by itself, once the server has let it go. */
  isCertain(shape: string): boolean {
    return this.renewed.has(shape);
  }

  isLikely(shape: string): boolean {
    return this.isCertain(shape) || this.hung.has(shape);
  }
}
