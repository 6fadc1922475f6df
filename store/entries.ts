import type { LRUCache } from "lru-cache";
import { type Entry, type Event, type Hash, LOG_FORMAT, StoredEntry } from "../task/log.js";
import { getVerified, hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";

/** An entry as it is stored: one line of JSON, in the schema's order of keys, so that reading it back changes no byte. */
export function entryText(parent: Hash | null, event: Event): string {
  return JSON.stringify(
    StoredEntry.parse({ format: LOG_FORMAT, parent, at: new Date().toISOString(), event }),
  );
}

const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

/** A task's turn log: a chain of entries, each named by its SHA-256 and naming its parent. */
export class Entries {
  private readonly entries: string;
  private readonly packs: string;

  constructor(
    private readonly bucket: Bucket,
    prefix: string,
    private readonly cache: LRUCache<string, Entry>,
  ) {
    this.entries = `${prefix}log/`;
    this.packs = `${prefix}packs/`;
  }

  parse(text: string): Entry {
    const entry = { ...StoredEntry.parse(JSON.parse(text)), hash: hashOf(text) };
    this.cache.set(this.entries + entry.hash, entry, { size: text.length });
    return entry;
  }

  put(text: string): Promise<void> {
    return this.bucket.put(this.entries + hashOf(text), Buffer.from(text));
  }

  async get(hash: Hash): Promise<Entry> {
    return this.cache.get(this.entries + hash) ?? this.parse(await this.text(hash));
  }

  /** The stored text itself, checked against its hash, whatever a cache or a pack holds. */
  async text(hash: Hash): Promise<string> {
    return decode(await getVerified(this.bucket, this.entries, hash));
  }

  /** From `head` back to the first entry. */
  async *backFrom(head: Hash): AsyncGenerator<Entry> {
    let hash: Hash | null = head;
    while (hash) {
      const entry: Entry = await this.get(hash);
      yield entry;
      hash = entry.parent;
      if (hash && ["session", "end"].includes(entry.event.kind)) await this.unpack(hash);
    }
  }

  /** The entries that follow `after`, or all of them, up to `head`, oldest first. */
  async between(after: Hash | null, head: Hash): Promise<Entry[]> {
    const entries: Entry[] = [];
    if (head === after) return entries;
    for await (const entry of this.backFrom(head)) {
      entries.push(entry);
      if (entry.parent === after) break;
    }
    return entries.reverse();
  }

  /**
   * Copies a finished session into one object, since following its chain takes one request for each entry. The entries
   * leave the cache, because no later turn needs them.
   */
  async pack(entries: readonly Entry[]): Promise<void> {
    const last = entries.at(-1);
    if (!last) return;
    const texts = entries.map(({ hash: _, ...stored }) => JSON.stringify(stored));
    await this.bucket.put(this.packs + last.hash, Buffer.from(texts.join("\n")));
    for (const { hash } of entries) this.cache.delete(this.entries + hash);
  }

  /**
   * Loads a pack into the cache. Each entry is cached under the hash of its own text, so a changed one is never found.
   */
  private async unpack(last: Hash): Promise<void> {
    if (this.cache.has(this.entries + last)) return;
    const pack = await this.bucket.get(this.packs + last);
    for (const text of pack ? decode(pack).split("\n") : []) this.parse(text);
  }
}
