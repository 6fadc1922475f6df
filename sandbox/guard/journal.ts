import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { Performed } from "../../sandbox-image/protocol.js";
import { syncPath } from "../../settings/durable.js";
import { fileNameFor, readJson, writeUnsyncedJson } from "../disk.js";
import type { Folder } from "../folder.js";

/**
 * The journal has one file for each call. The file is created empty when the call begins, and gets the result when it
 * ends. The action itself is not stored.
 */
export function journalOf(folder: Folder) {
  const file = (key: string) => join(folder.journal, fileNameFor(key));
  return {
    /** Throws if the journal is missing or unreadable, since a missing file then proves nothing. */
    hasBegun(key: string): boolean {
      if (statSync(file(key), { throwIfNoEntry: false })) return true;
      statSync(folder.journal);
      return false;
    },
    resultOf: (key: string) => readJson(file(key), Performed),
    begin: (key: string) => closeSync(openSync(file(key), "w")),
    finish: (key: string, result: Performed) => writeUnsyncedJson(file(key), result),

    /**
     * Syncs the folder, so that the record of begun calls survives a power cut. Results are not synced, since losing
     * one only puts its call in doubt.
     */
    flush: () => syncPath(folder.journal),
  };
}
