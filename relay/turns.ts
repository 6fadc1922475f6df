import { EventEmitter, once } from "node:events";
import { type Body, parseBody } from "../demo/scripted-model/body.js";
import type { Reply, View } from "../demo/scripted-model/index.js";
import { hash } from "../demo/scripted-model/prompt.js";

/** One turn of a conversation, however often its request is sent. */
export interface Turn {
  conversation: number;
  number: number;
  body: Body;
  /** How many clients wait for its reply now. */
  waiting: number;
  printed?: string;
  reply?: Reply;
}

/** The turns that wait for the person, and the replies that a worker may still ask for again. */
export class Turns {
  /** By the digest of the request, oldest first. */
  readonly #turns = new Map<string, Turn>();
  /** Numbers by the digest of the first message. */
  readonly #conversations = new Map<string, number>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #begun = 0;
  #waitedMs = 0;
  #waitingSince: number | undefined;

  /** A clock that stops while a request waits for the person. */
  readonly now = (): number => (this.#waitingSince ?? Date.now()) - this.#waitedMs;

  /** Waits for the person's reply. Throws once `signal` aborts. */
  async ask(request: View, signal: AbortSignal): Promise<Reply> {
    const turn = this.#turnOf(request);
    turn.waiting++;
    this.#changed();
    try {
      return await this.#until(() => turn.reply, signal);
    } finally {
      turn.waiting--;
      this.#changed();
    }
  }

  /** Waits for a turn that needs a reply, and takes `preferred` if it is one. Throws once `signal` aborts. */
  next(preferred: Turn | undefined, signal: AbortSignal): Promise<Turn> {
    return this.#until(() => (preferred && isOpen(preferred) ? preferred : this.#firstOpen()), signal);
  }

  answer(turn: Turn, reply: Reply): void {
    turn.reply = reply;
    this.#changed();
  }

  #turnOf(request: View): Turn {
    const digest = hash(JSON.stringify(request.body));
    const known = this.#turns.get(digest);
    if (known) return known;

    const body = parseBody(request.body);
    // The cache marks move on as a conversation grows.
    const opening = hash(
      JSON.stringify(body.messages[0], (key, value) => (key === "cache_control" ? undefined : value)),
    );
    const conversation = (request.turn > 1 && this.#conversations.get(opening)) || ++this.#begun;
    this.#conversations.set(opening, conversation);
    // A later turn proves that the worker has the earlier replies.
    for (const [key, old] of this.#turns) {
      if (old.conversation === conversation && old.number < request.turn && old.reply)
        this.#turns.delete(key);
    }
    const turn = { conversation, number: request.turn, body, waiting: 0 };
    this.#turns.set(digest, turn);
    return turn;
  }

  #firstOpen(): Turn | undefined {
    return [...this.#turns.values()].find(isOpen);
  }

  #changed(): void {
    const now = Date.now();
    this.#waitedMs += now - (this.#waitingSince ?? now);
    this.#waitingSince = this.#firstOpen() && now;
    this.#changes.emit("change");
  }

  async #until<T>(find: () => T | undefined, signal: AbortSignal): Promise<T> {
    for (;;) {
      const found = find();
      if (found) return found;
      await once(this.#changes, "change", { signal });
    }
  }
}

function isOpen({ waiting, reply }: Turn): boolean {
  return waiting > 0 && !reply;
}
