import { EventEmitter } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { ConnectOverCDPTransport } from "playwright-core";
import { z } from "zod";

const Message = z.object({
  id: z.int().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  sessionId: z.string().optional(),
});

type Message = z.infer<typeof Message>;

const Session = z.object({ sessionId: z.string() });

/**
 * The Chrome DevTools Protocol over the browser's pipes: JSON messages that end in a NUL. Unlike a port,
 * a pipe is out of reach of pages and of the shell.
 */
export class DevTools {
  private readonly events = new EventEmitter();
  private readonly calls = new Map<
    number,
    { session?: string; resolve(result: unknown): void; reject(error: Error): void }
  >();
  private lastId = 0;
  /** The receiver of the messages of each session that Playwright uses. */
  private readonly borrowers = new Map<string | undefined, (message: Message) => void>();

  constructor(
    private readonly toBrowser: Writable,
    fromBrowser: Readable,
  ) {
    let unfinished = "";
    fromBrowser.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...others] = chunk.split("\0");
      const messages = [unfinished + first, ...others];
      unfinished = messages.pop() ?? "";
      for (const message of messages) this.receive(Message.parse(JSON.parse(message)));
    });
    const closed = () => {
      toBrowser.destroy();
      this.rejectCalls(() => true, "The browser has closed.");
      this.events.emit("closed");
    };
    fromBrowser.on("close", closed).on("error", closed);
    toBrowser.on("error", closed);
    this.on("Target.detachedFromTarget", Session, ({ sessionId }) =>
      this.rejectCalls((session) => session === sessionId, "The page has closed."),
    );
  }

  /** Calls a method of the browser, or of the page, frame or worker that `session` is attached to. */
  send(method: string, params: object = {}, session?: string): Promise<unknown> {
    if (this.toBrowser.destroyed) return Promise.reject(new Error("The browser has closed."));
    const id = ++this.lastId;
    this.toBrowser.write(`${JSON.stringify({ id, method, params, sessionId: session })}\0`);
    return new Promise((resolve, reject) => this.calls.set(id, { session, resolve, reject }));
  }

  async ask<T>(result: z.ZodType<T>, method: string, params: object, session?: string): Promise<T> {
    return result.parse(await this.send(method, params, session));
  }

  /** Returns a function that stops listening. */
  on<T>(event: string, params: z.ZodType<T>, listener: (params: T, session?: string) => void): () => void {
    const parsing = (value: unknown, session?: string) => {
      const parsed = params.safeParse(value);
      // Debian keeps Chromium current, and an event that has changed its shape must not end the desktop.
      if (parsed.success) listener(parsed.data, session);
      else console.error(`Chromium sent ${event} in an unknown form.`);
    };
    this.events.on(event, parsing);
    return () => this.events.off(event, parsing);
  }

  /**
   * Lets Playwright use a session of the browser as if it were the pipe itself, with all the sessions that it
   * attaches from there. The methods in `withheld` succeed without reaching the browser.
   */
  lend(root: string, withheld: string[]): ConnectOverCDPTransport {
    const deliver = (message: Message) => {
      const child =
        message.method?.startsWith("Target.") && Session.safeParse(message.params).data?.sessionId;
      if (child && message.method === "Target.attachedToTarget") this.borrowers.set(child, deliver);
      if (child && message.method === "Target.detachedFromTarget") this.borrowers.delete(child);
      const sessionId = message.sessionId === root ? undefined : message.sessionId;
      // Playwright expects each message in a task of its own.
      setImmediate(() => transport.onmessage?.({ ...message, sessionId }));
    };
    const transport: ConnectOverCDPTransport = {
      send: (sent) => {
        const { id, method = "", params, sessionId = root } = Message.parse(sent);
        if (withheld.includes(method)) deliver({ id, result: {}, sessionId });
        else this.toBrowser.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
      },
      close: () => transport.onclose?.(),
    };
    this.borrowers.set(root, deliver);
    this.events.once("closed", () => transport.close());
    return transport;
  }

  private receive(message: Message): void {
    const { id, result, error, method, params, sessionId } = message;
    const borrower = this.borrowers.get(sessionId);
    if (borrower) return borrower(message);
    if (method) this.events.emit(method, params, sessionId);
    if (id === undefined) return;
    const call = this.calls.get(id);
    this.calls.delete(id);
    if (error) call?.reject(new Error(error.message));
    else call?.resolve(result);
  }

  private rejectCalls(affects: (session?: string) => boolean, why: string): void {
    for (const [id, call] of this.calls) {
      if (!affects(call.session)) continue;
      this.calls.delete(id);
      call.reject(new Error(why));
    }
  }
}
