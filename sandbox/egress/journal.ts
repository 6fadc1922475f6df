import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { Passed } from "../../task/grant.js";
import { readJson, writeJson } from "../disk.js";
import { Release } from "../guard/protocol.js";

/** What is stored about a request that matched a rule. It holds neither the body nor any secret. */
const Entry = z.object({
  id: z.string(),
  /** The request's position in the order of arrival. */
  number: z.int(),
  /** A hash of everything that an approval covers: the method, the URL, the body and any override headers. */
  fingerprint: z.string(),
  method: z.string(),
  url: z.string(),
  /**
   * `approved`: nothing was sent yet, and one identical request may pass. `dropped`: a grant covered the request, but
   * it was never sent.
   */
  stage: z.enum([
    "held",
    "denied",
    "approved",
    "allowed",
    "dropped",
    "withdrawn",
    "sending",
    "answered",
    "unknown",
  ]),
  /** If a person made the request during a takeover, the id of the task that they took over. */
  takenOver: z.string().optional(),
  /** What `decide` returned first. */
  release: Release.optional(),
  /** The grant under which the request was sent. */
  granted: Passed.shape.writes.element.extend({ row: z.string() }).optional(),
});
export type Entry = z.infer<typeof Entry>;

export function mayHaveArrived({ stage }: Entry): boolean {
  return stage === "sending" || stage === "answered" || stage === "unknown";
}

/** Stores one file for each request. A change is on disk before `update` returns, and so before anything acts on it. */
export class Journal {
  /** Oldest first. */
  readonly entries: Entry[];

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.entries = readdirSync(folder)
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => readJson(join(folder, name), Entry) ?? [])
      .sort((a, b) => a.number - b.number);
    for (const entry of this.entries.filter(({ stage }) => stage === "sending")) {
      this.update(entry, { stage: "unknown", release: entry.release ?? { fate: "unknown" } });
    }
  }

  /** Ids are random, so that a decision meant for an earlier sandbox finds nothing here. */
  add(request: Pick<Entry, "fingerprint" | "method" | "url" | "stage" | "takenOver">): Entry {
    const entry = { id: crypto.randomUUID(), number: this.entries.length, ...request };
    this.update(entry, {});
    this.entries.push(entry);
    return entry;
  }

  update(entry: Entry, change: Partial<Entry>): void {
    writeJson(join(this.folder, `${entry.id}.json`), { ...entry, ...change });
    Object.assign(entry, change);
  }
}
