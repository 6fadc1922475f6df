import { z } from "zod";
import { markOf, type Takeover } from "../../task/takeover.js";
import { readJson, writeUnsyncedJson } from "../disk.js";
import type { Folder } from "../folder.js";
import { journalOf } from "./journal.js";

const Mark = z.object({ name: z.string(), reads: z.boolean() });

const keyOf = (mark: string) => `departed:${mark}`;

/**
 * Records that a request leaves the sandbox after a named mark, before the request is sent. If a desktop dies in the
 * middle of a save, this record tells a save that was never sent from one that may have arrived.
 */
export class SendRecorder {
  private current: z.infer<typeof Mark> | undefined;

  constructor(private readonly folder: Folder) {
    this.current = readJson(folder.mark, Mark);
  }

  mark(name: string, reads: boolean): void {
    this.current = { name, reads };
    writeUnsyncedJson(this.folder.mark, this.current);
  }

  note(isRead: boolean, takeover: Takeover | undefined): void {
    if (takeover && !isRead && !hasSentSince(this.folder, markOf(takeover))) this.record(markOf(takeover));
    if (!this.current || (isRead && !this.current.reads)) return;
    this.record(this.current.name);
    this.current = undefined;
  }

  private record(mark: string): void {
    const journal = journalOf(this.folder);
    journal.begin(keyOf(mark));
    journal.flush();
  }
}

export function hasSentSince(folder: Folder, mark: string): boolean {
  return journalOf(folder).hasBegun(keyOf(mark));
}
