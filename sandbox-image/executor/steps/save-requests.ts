import type { SaveAnswer, Write } from "../../../task/page-step.js";
import type { BackgroundRequests } from "./background.js";
import { DATA, type Exchange, REMEMBERED } from "./exchange.js";

/** What the browser has sent since a save began, or since the model got the controls. */
export class SaveRequests {
  /** What is sent now may be a save. */
  isWatched = false;
  /** The model's work is watched, which goes on from page to page. */
  private isModels = false;
  private all: Exchange[] = [];
  private spokeOnSocket = false;
  private shownPage: Exchange | undefined;

  constructor(private readonly background: BackgroundRequests) {}

  watch(isModels: boolean): void {
    this.isModels = isModels;
    this.all = [];
    this.isWatched = true;
    this.spokeOnSocket = false;
  }

  noteFreshPage(): void {
    this.isWatched &&= this.isModels;
  }

  noteSent(exchange: Exchange): void {
    if (this.isWatched && (!exchange.isRead || this.all.length < REMEMBERED)) this.all.push(exchange);
  }

  noteSocketMessage(): void {
    this.spokeOnSocket = true;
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

  /** With `reads`, all counts, even a GET where nothing else was sent, as some forms save so. */
  writes(reads: boolean): Write[] {
    const sent = this.sent.filter(({ isAside }) => reads || !isAside);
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

  /** See `SaveAnswer`. A new page, a GET with the key and a socket's message may all be saves. */
  only(): SaveAnswer["only"] {
    const { sent } = this;
    if (
      this.spokeOnSocket ||
      sent.some(({ type, isRead, hasKey }) => type === "Document" || (isRead && hasKey))
    )
      return undefined;
    return sent.every(({ isRead, isAside }) => isRead || isAside) ? "reads" : "calls";
  }

  private get sent(): Exchange[] {
    return this.all.filter((exchange) => !this.background.includes(exchange));
  }
}
