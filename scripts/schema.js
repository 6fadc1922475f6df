// Prints the JSON Schema of a task file or, given `routine`, of a routine, in the draft that editors know best.
import { z } from "zod";
import { Routine } from "../dist/task/routine.js";
import { Spec } from "../dist/task/spec.js";

/** A field that is left empty counts as absent. */
const orEmpty = (field) => (field.isOptional() ? field.nullable().describe(field.description) : field);

const task = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema. Deskhand ignores it."),
  ...Object.fromEntries(Object.entries(Spec.shape).map(([name, field]) => [name, orEmpty(field)])),
});

const [written, title] =
  process.argv[2] === "routine" ? [Routine, "Deskhand routine"] : [task, "Deskhand task"];
const schema = z.toJSONSchema(written.meta({ title }), {
  io: "input",
  target: "draft-7",
  override({ jsonSchema }) {
    // Deskhand takes URLs as browsers do, with spaces and other scripts, and this format does not.
    if (jsonSchema.format === "uri") delete jsonSchema.format;
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    // Only the outer description of a field that may be empty is shown.
    if (jsonSchema.anyOf?.[1]?.type === "null") delete jsonSchema.anyOf[0].description;
  },
});
console.log(JSON.stringify(schema, null, 2));
