import type { Cursor, Entry, Event, EventOf, Hash, Session } from "../task/log.js";
import { hashOf } from "./blobs.js";
import { entryText } from "./entries.js";
import type { TaskStore } from "./store.js";

/**
 * Appends to a turn log. Entries and blobs are uploaded concurrently as they are added, and `commit` waits for them
 * all. Nothing refers to them until the new cursor is in Temporal's history, so a failed attempt needs no cleanup.
 */
export class LogWriter {
  /** The stored text of each entry added so far. */
  readonly added: string[] = [];
  private readonly uncommitted: Event[] = [];
  private readonly uploads: Promise<unknown>[] = [];

  private constructor(
    readonly store: TaskStore,
    readonly origin: EventOf<"task">,
    private cursor: Cursor,
    /** The current session, or the whole log before the first. */
    private current: Entry[],
  ) {}

  static begin(store: TaskStore, task: string, origin: EventOf<"task">): LogWriter {
    const text = entryText(null, origin);
    const entry = store.entries.parse(text);
    const log = new LogWriter(store, origin, { task, origin: entry.hash, head: entry.hash }, [entry]);
    log.upload(store.entries.put(text));
    log.uncommitted.push(origin);
    return log;
  }

  static async open(store: TaskStore, cursor: Cursor): Promise<LogWriter> {
    const { event: origin } = await store.entries.get(cursor.origin);
    if (origin.kind !== "task") throw new Error(`The log of ${cursor.task} does not begin with its task.`);
    const current: Entry[] = [];
    for await (const entry of store.entries.backFrom(cursor.head)) {
      current.push(entry);
      if (entry.event.kind === "session") break;
    }
    return new LogWriter(store, origin, cursor, current.reverse());
  }

  get task(): string {
    return this.cursor.task;
  }

  /** From the start of the current session, or of the task where there is none yet. */
  get entries(): readonly Entry[] {
    return this.current;
  }

  get session(): Session | undefined {
    const [start, ...events] = this.current.map((entry) => entry.event);
    return start?.kind === "session" ? { start, events } : undefined;
  }

  async checkpoint(): Promise<EventOf<"checkpoint"> | undefined> {
    const entry = this.cursor.checkpoint ? await this.store.entries.get(this.cursor.checkpoint) : undefined;
    return entry?.event.kind === "checkpoint" ? entry.event : undefined;
  }

  add(...events: Event[]): void {
    for (const event of events) this.addText(entryText(this.cursor.head, event));
  }

  /** Adds an entry that an earlier attempt made. */
  addText(text: string): void {
    const entry = this.store.entries.parse(text);
    const { kind } = entry.event;
    if (kind === "session" || kind === "end") {
      this.upload(this.store.entries.pack(this.current));
      this.current = [];
    }
    this.upload(this.store.entries.put(text));
    this.added.push(text);
    this.uncommitted.push(entry.event);
    this.current.push(entry);
    this.cursor = {
      ...this.cursor,
      head: entry.hash,
      ...(kind === "checkpoint" && { checkpoint: entry.hash }),
    };
  }

  addBlob(bytes: Uint8Array, hash = hashOf(bytes)): Hash {
    this.upload(this.store.blobs.put(bytes, hash));
    return hash;
  }

  async commit(): Promise<Cursor> {
    await Promise.all(this.uploads);
    for (const event of this.uncommitted.splice(0)) this.store.onStored(event);
    return this.cursor;
  }

  private upload(upload: Promise<unknown>): void {
    // Its failure is reported by `commit`, and must not count as unhandled until then.
    upload.catch(() => {});
    this.uploads.push(upload);
  }
}
