import type { SaveAnswer, Write } from "../../../task/page-step.js";
import type { BackgroundRequests } from "./background.js";
import { DATA, type Exchange, MAX_TRACKED_REQUESTS } from "./exchange.js";

/** The requests that the browser has sent since a save began, or since the model began to work. */
export class SaveRequests {
  /** Whether a request that is sent now may be a save. */
  isWatched = false;
  /** Whether it is the model's work that is watched. That watch continues from page to page. */
  private watchesModel = false;
  private all: Exchange[] = [];
  private sentOnSocket = false;
  private shownPage: Exchange | undefined;

  constructor(private readonly background: BackgroundRequests) {}

  watch(watchesModel: boolean): void {
    this.watchesModel = watchesModel;
    this.all = [];
    this.isWatched = true;
    this.sentOnSocket = false;
  }

  noteFreshPage(): void {
    this.isWatched &&= this.watchesModel;
  }

  noteSent(exchange: Exchange): void {
    if (this.isWatched && (!exchange.isRead || this.all.length < MAX_TRACKED_REQUESTS))
      this.all.push(exchange);
  }

  noteSocketMessage(): void {
    this.sentOnSocket = true;
  }

  noteShown(page: Exchange): void {
    this.shownPage = page;
  }

  get hasUnanswered(): boolean {
    return this.sent.some(
      ({ state, status, isRead, type }) =>
        state === "open" && status === undefined && (!isRead || type === "Document"),
    );
  }

  /**
   * The requests that may have saved. With `reads`, requests that seem harmless count too, and so does a GET if nothing
   * else was sent, since some forms save by GET.
   */
  writes(reads: boolean): Write[] {
    const sent = this.sent.filter(({ seemsHarmless }) => reads || !seemsHarmless);
    const others = sent.filter(({ isRead }) => !isRead);
    const writes = (
      others.length > 0 || !reads ? others : sent.filter(({ type }) => DATA.includes(type))
    ).map((exchange) => ({
      status: exchange.firstStatus,
      isOpen: exchange.state === "open",
      hasKey: exchange.hasKey,
      isShown: exchange === this.shownPage && exchange.redirects <= 1,
    }));
    return this.sentOnSocket
      ? [...writes, { status: 101, isOpen: false, hasKey: true, isShown: false }]
      : writes;
  }

  /** See `SaveAnswer`. A navigation, a GET with the key and a WebSocket message may all be saves. */
  only(): SaveAnswer["only"] {
    const { sent } = this;
    if (
      this.sentOnSocket ||
      sent.some(({ type, isRead, hasKey }) => type === "Document" || (isRead && hasKey))
    )
      return undefined;
    return sent.every(({ isRead, seemsHarmless }) => isRead || seemsHarmless) ? "reads" : "calls";
  }

  private get sent(): Exchange[] {
    return this.all.filter((exchange) => !this.background.includes(exchange));
  }
}
