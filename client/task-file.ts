import { dirname, resolve } from "node:path";
import { readYaml } from "../settings/yaml.js";
import { InputError } from "../task/errors.js";
import { parseFields } from "../task/parse.js";
import type { TaskFile } from "../task/spec.js";

/**
 * Reads a YAML or JSON task file. Its `files` and its `routine` are relative to it, and come back as absolute paths.
 * With `locate`, that function says where each file is that the task or its routine names, and no other is read.
 */
export async function readTaskFile(path: string, locate?: (named: string) => string): Promise<TaskFile> {
  // An invoice number such as 007 and an amount such as 12.50 must reach the screen as they were written.
  const written = readYaml(path, "core", ["inputs", "contains", "lookUp", "parts", "signIn"]);
  if (written === null) throw new InputError(`${path} is empty. A task file needs at least a "goal".`);
  const { files, routine, ...fields } = parseFields(written);
  const find = (file: string) => (locate ? locate(file) : resolve(dirname(path), file));
  const task = {
    ...fields,
    files: files.map(find),
    ...(routine && { routine: typeof routine === "string" ? find(routine) : routine }),
  };
  return locate ? (await import("./routine-file.js")).withRoutine(task, locate).spec : task;
}
