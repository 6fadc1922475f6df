import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");

/** Written last by a build. It tells a stale build, and the local stack a stale worker. */
export const STAMP_FILE = join(ROOT, "dist/build-stamp");

export function readJson(path) {
  return JSON.parse(readFileSync(join(ROOT, path), "utf8"));
}

/** A digest of all that a build is made from. It goes by content, since a checkout changes times. */
export function sourceStamp() {
  const folders = [...readJson("tsconfig.json").include, "scripts"];
  const sources = folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path)),
  );
  const hash = createHash("sha256");
  for (const path of ["package-lock.json", "tsconfig.json", ...sources.sort()]) {
    const file = join(ROOT, path);
    if (statSync(file, { throwIfNoEntry: false })?.isFile())
      hash.update(`${path}\0`).update(readFileSync(file));
  }
  return hash.digest("hex");
}
