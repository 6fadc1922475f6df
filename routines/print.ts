import { Document, isMap, isSeq, visit } from "yaml";
import type { Routine } from "../task/routine.js";

/** Prints a routine as a YAML file that `routine:` accepts, with one step on each line. */
export function printRoutine(routine: Routine): string {
  // Empty defaults that the schema filled in are left out, since they only add noise.
  const written: unknown = JSON.parse(JSON.stringify(routine), (name, value: unknown) =>
    name !== "steps" && typeof value === "object" && value !== null && Object.keys(value).length === 0
      ? undefined
      : value,
  );
  const document = new Document(written, { aliasDuplicateObjects: false });
  visit(document, {
    Map(_, map) {
      map.flow = !map.items.some(({ value }) => isSeq(value) || (isMap(value) && value.has("steps")));
    },
  });
  return document.toString({ lineWidth: 0 });
}
