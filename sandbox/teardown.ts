import { rmSync } from "node:fs";
import { type Folder, removeTree } from "./folder.js";
import { lockedProfile, readManifest } from "./manifest.js";
import { killProcess, livePid } from "./processes.js";
import { providerOf } from "./providers.js";

/** Chromium writes its cookies as it quits, which takes it seconds on a busy host. */
const PROFILE_GRACE_MS = 15_000;

/** Ends a sandbox's processes and removes its folder. The caller holds its lock, and may be its guard. */
export async function tearDown(folder: Folder): Promise<void> {
  const manifest = readManifest(folder);
  if (livePid(folder.guardProcess) !== process.pid) await killProcess(folder.guardProcess);
  if (manifest) {
    await providerOf(manifest.kind).stop(
      folder,
      lockedProfile(manifest) === undefined ? 0 : PROFILE_GRACE_MS,
    );
  }
  // The manifest goes first, so that an interrupted removal leaves only leftover files, and not a sandbox with half a
  // journal.
  rmSync(folder.manifest, { force: true });
  await removeTree(folder.path);
}
