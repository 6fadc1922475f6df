import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const load = createRequire(import.meta.url);
const root = dirname(load.resolve("deskhand/package.json"));

export function manifest(): { name: string; version: string } {
  const { name, version } = load(packageFile("package.json"));
  return { name, version };
}

/** The path of a file that ships with Deskhand, wherever it is installed. */
export function packageFile(path: string): string {
  return join(root, path);
}
