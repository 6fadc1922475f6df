import { mkdirSync, watch } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { Apps } from "./apps.js";

/** Where settings/bin/xdg-open leaves its targets, one to a file, which is hidden until it is whole. */
const FOLDER = "/tmp/links";

/** Opens what one app hands to another, such as a link in a workbook. */
export function followLinks(apps: Apps): void {
  async function follow(path: string): Promise<void> {
    // Our own removal of the file is reported too.
    const target = await readFile(path, "utf8").catch(() => undefined);
    if (target === undefined) return;
    await rm(path);
    await apps.launch(await apps.parseTarget(target.startsWith("file:") ? fileURLToPath(target) : target));
  }

  mkdirSync(FOLDER);
  watch(FOLDER, (_event, name) => {
    if (name?.startsWith(".")) return;
    // The message would hold the link, which may hold a secret.
    follow(`${FOLDER}/${name}`).catch(() => console.error("A link could not be opened."));
  });
}
