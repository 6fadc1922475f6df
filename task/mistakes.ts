import { z } from "zod";
import { didYouMean } from "./errors.js";

type Issue = z.core.$ZodIssue;
type JsonSchema = z.core.JSONSchema._JSONSchema;

/** The likeliest of a document's mistakes, in one sentence, with its place. `noun` says what the document is. */
export function mistakeIn(
  schema: z.ZodType,
  noun: string,
  issues: Issue[],
  above: PropertyKey[] = [],
): { path: PropertyKey[]; message: string } {
  // An unknown key is the likely cause of whatever else is wrong, such as a missing goal.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (!issue) return { path: above, message: `The ${noun} is not valid.` };
  const path = [...above, ...issue.path];
  const field = z.core.toDotPath(path);

  if (issue.code === "unrecognized_keys") {
    const known = keysAt(schema, path);
    const key = issue.keys.find((each) => !known.includes(each)) ?? issue.keys[0] ?? "";
    const advice = known.includes(key)
      ? " It does not go with the fields beside it."
      : didYouMean(key, known);
    const unknown = [...path, key];
    return {
      path: unknown,
      message: `The ${noun} has an unknown field "${z.core.toDotPath(unknown)}".${advice}`,
    };
  }
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    const nearest = issue.errors.toSorted((a, b) => mismatchScore(a) - mismatchScore(b))[0] ?? [];
    return mistakeIn(schema, noun, nearest, path);
  }
  if (issue.code === "invalid_type" && issue.input === undefined)
    return { path, message: `The ${noun} needs a "${field}".` };
  const why = issue.message.replace(/^Invalid \w+: /, "").replace(/\.$/, "");
  return {
    path,
    message: field ? `The ${noun}'s "${field}" is not valid: ${why}.` : `The ${noun} is not valid: ${why}.`,
  };
}

/**
 * Scores how badly a value fits one branch of a union. A wrong type or literal is worst, then unknown keys, then faults
 * deeper inside.
 */
function mismatchScore(issues: Issue[]): number {
  const score = (issue: Issue): number => {
    if (issue.code === "invalid_value" && issue.values.length === 1) return 50;
    if (issue.path.length > 0) return 1;
    if (issue.code === "invalid_type") return 100;
    if (issue.code === "unrecognized_keys") return 1 + issue.keys.length;
    return issue.code === "invalid_union" ? Math.min(...issue.errors.map(mismatchScore)) : 1;
  };
  return Math.max(...issues.map(score)) + issues.length / 1000;
}

/** The fields that a schema allows at a path, over all the forms that it may take there. */
function keysAt(schema: z.ZodType, path: PropertyKey[]): string[] {
  const root = z.toJSONSchema(schema, { io: "input" });
  const forms = (node: JsonSchema, seen: string[] = []): Record<string, JsonSchema>[] => {
    if (typeof node === "boolean") return [];
    const name = node.$ref?.split("/").at(-1);
    if (name) return seen.includes(name) ? [] : forms(root.$defs?.[name] ?? false, [...seen, name]);
    const inner = [node.anyOf ?? [], node.items ?? []].flat().flatMap((each) => forms(each, seen));
    return [{ ...node.properties, "*": node.additionalProperties ?? false }, ...inner];
  };
  const fields = path
    .filter((key) => typeof key === "string")
    .reduce((at, key) => at.flatMap((form) => forms(form[key] ?? form["*"] ?? false)), forms(root));
  return fields.flatMap(Object.keys).filter((key) => key !== "*");
}
