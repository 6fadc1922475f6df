import { z } from "zod";
import type { Spec } from "../task/spec.js";
import type { Status } from "../task/status.js";
import { numberIn } from "../task/values.js";
import { readNames } from "./review.js";

const Fields = z.record(z.string(), z.looseObject({ type: z.unknown().optional() }).catch({}));

function fieldsOf({ output }: Spec): z.infer<typeof Fields> | undefined {
  return Fields.safeParse(output?.properties).data;
}

/** The fields of a row's output: those of the task's schema, or else all that its routine reads. */
export function outputNames(spec: Spec): string[] {
  const fields = fieldsOf(spec);
  return fields ? Object.keys(fields) : readNames(spec);
}

/** A row's output. Values read from the app's own record take precedence over those that the model reported. */
export function outputOf(
  spec: Spec,
  read: Record<string, string>,
  byModel: Status["output"],
): Status["output"] {
  const fields = fieldsOf(spec);
  const values = Object.entries(read)
    .filter(([name]) => !fields || Object.hasOwn(fields, name))
    .map(([name, text]) => {
      const isNumber = ["number", "integer"].includes(String(fields?.[name]?.type));
      return [name, isNumber ? (numberIn(text) ?? text) : text] as const;
    });
  const isObject = typeof byModel === "object" && !Array.isArray(byModel);
  return values.length > 0 && isObject ? { ...byModel, ...Object.fromEntries(values) } : byModel;
}
