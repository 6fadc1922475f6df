import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { listFiles, placeFiles } from "./files.js";
import { type Folder, makeDesktopFolder } from "./folder.js";
import type { Setup } from "./sandbox.js";

/** Caches and crash reports, which make up most of a profile's size and hold none of its logins. */
const NOT_WORTH_COPYING = /Cache$|^BrowserMetrics|^Crash/;

/**
 * Creates a sandbox's `profile` as a copy of the saved profile, or as a symlink to it. The caller ensures that no other
 * sandbox is linked to it.
 */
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
    // A task that is using the profile may delete a file during the copy, such as a database's journal.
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
