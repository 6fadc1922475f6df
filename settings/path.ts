import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "./settings.js";

export function onPath(name: string, env: Environment): string | undefined {
  return allOnPath(name, env)[0];
}

export function allOnPath(name: string, env: Environment): string[] {
  return (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .filter((file) => existsSync(file) && statSync(file).isFile());
}
