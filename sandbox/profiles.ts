import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { listFiles, placeFiles } from "./files.js";
import { type Folder, makeDesktopFolder } from "./folder.js";
import type { Setup } from "./sandbox.js";

/** Most of a profile's bytes and none of its logins. */
const NOT_WORTH_COPYING = /Cache$|^BrowserMetrics|^Crash/;

/** Makes a sandbox's `profile`: a copy of the kept one, or a link to it. The caller has made sure that no other has it. */
export async function prepareProfile(
  home: string,
  folder: Folder,
  { name, disposable }: NonNullable<Setup["profile"]>,
): Promise<void> {
  const profiles = join(home, "profiles");
  mkdirSync(profiles, { recursive: true, mode: 0o700 });
  const saved = join(profiles, encodeURIComponent(name).replace(/^\./, "%2E"));
  if (disposable) {
    makeDesktopFolder(folder.profile);
    const files = existsSync(saved) ? listFiles(saved, NOT_WORTH_COPYING).files : [];
    // A task that has the profile meanwhile may delete a file, such as a database's journal.
    const emptyIfGone = files.map((file) => ({
      path: file.path,
      read: () => buffer(file.read()).catch(() => new Uint8Array()),
    }));
    await placeFiles(folder.profile, emptyIfGone);
  } else {
    makeDesktopFolder(saved);
    symlinkSync(saved, folder.profile);
  }
}
