import { dirname, relative, resolve } from "node:path";
import type { PlaceOf } from "../routines/review.js";
import { readYamlWithLines } from "../settings/yaml.js";
import { InputError } from "../task/errors.js";
import { mistakeIn } from "../task/mistakes.js";
import { parseFields } from "../task/parse.js";
import { Routine } from "../task/routine.js";
import type { Spec, TaskFile } from "../task/spec.js";
import { withImageFiles } from "./image-files.js";

/** Returns the task with its routine read from its file, and a function that gives the line of a text in that file. */
export function withRoutine(
  task: TaskFile,
  locate?: (image: string) => string,
): { spec: Spec; placeOf?: PlaceOf } {
  const spec = parseFields(task);
  if (typeof spec.routine !== "string") return { spec };
  const file = readYamlWithLines(spec.routine);
  const name = relative("", spec.routine).startsWith("..") ? spec.routine : relative("", spec.routine);
  const placeOf: PlaceOf = (text) => `${name}:${file.lineOf(text)}`;
  const folder = dirname(spec.routine);
  const written = withImageFiles(file.value, locate ?? ((image) => resolve(folder, image)), placeOf);
  const parsed = Routine.safeParse(written, { reportInput: true });
  if (!parsed.success) {
    const { path, message } = mistakeIn(Routine, "routine", parsed.error.issues);
    throw new InputError(`${name}:${file.lineAt(path)}: ${message}`);
  }
  return { spec: { ...spec, routine: parsed.data }, placeOf };
}
