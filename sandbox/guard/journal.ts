import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { Performed } from "../../sandbox-image/protocol.js";
import { syncPath } from "../../settings/durable.js";
import { fileNameFor, readJson, writeUnsyncedJson } from "../disk.js";
import type { Folder } from "../folder.js";

/** One file a call: empty from its beginning, and holding its result from its end. It holds no action. */
export function journalOf(folder: Folder) {
  const file = (key: string) => join(folder.journal, fileNameFor(key));
  return {
    /** Throws where the journal is gone or cannot be read, since only one that is there can say no. */
    hasBegun(key: string): boolean {
      if (statSync(file(key), { throwIfNoEntry: false })) return true;
      statSync(folder.journal);
      return false;
    },
    resultOf: (key: string) => readJson(file(key), Performed),
    begin: (key: string) => closeSync(openSync(file(key), "w")),
    finish: (key: string, result: Performed) => writeUnsyncedJson(file(key), result),

    /** Makes beginnings outlast a power cut. A result that is lost only puts its call in doubt. */
    flush: () => syncPath(folder.journal),
  };
}
