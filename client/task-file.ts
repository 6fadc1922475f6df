import { dirname, resolve } from "node:path";
import { readYaml } from "../settings/yaml.js";
import { InputError } from "../task/errors.js";
import { parseFields } from "../task/parse.js";
import type { TaskFile } from "../task/spec.js";

/** Reads a YAML or JSON task file. Its `files` and its `routine` are relative to it, and come back as absolute paths. */
export async function readTaskFile(path: string): Promise<TaskFile> {
  // An invoice number such as 007 and an amount such as 12.50 must reach the screen as they were written.
  const written = readYaml(path, "core", ["inputs", "contains", "lookUp", "parts", "signIn"]);
  if (written === null) throw new InputError(`${path} is empty. A task file needs at least a "goal".`);
  const task = parseFields(written);
  const beside = (file: string) => resolve(dirname(path), file);
  const { files, routine } = task;
  return {
    ...task,
    files: files.map(beside),
    ...(typeof routine === "string" && { routine: beside(routine) }),
  };
}
