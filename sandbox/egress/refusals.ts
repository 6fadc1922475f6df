import { readJson, writeUnsyncedJson } from "../disk.js";
import { Traffic } from "../guard/protocol.js";
import type { Refusal } from "../sandbox.js";

/** The list is bounded, since a page can request any number of made-up hosts. */
const MAX_REFUSALS = 100;

/** The latest refusal of each host, oldest first, kept in a file. */
export class Refusals {
  private latest: Refusal[];

  constructor(private readonly file: string) {
    this.latest = readJson(file, Traffic.shape.refused) ?? [];
  }

  list(): Refusal[] {
    return this.latest;
  }

  add(refusal: Refusal): void {
    this.latest = [...this.latest.filter(({ host }) => host !== refusal.host), refusal].slice(-MAX_REFUSALS);
    writeUnsyncedJson(this.file, this.latest);
  }
}
