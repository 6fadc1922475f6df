import { Document, isMap, isSeq, visit } from "yaml";
import type { Routine } from "../task/routine.js";

/** A routine as a file that `routine:` takes, with a step a line. */
export function printRoutine(routine: Routine): string {
  // What the schema has filled in would only be in the way.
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
