import { createRequire } from "node:module";
import { InputError, messageOf } from "../task/errors.js";
import type { JsonObject } from "../task/session-config.js";
import { brief } from "../task/text.js";

/** The output is limited because it is part of a task's status, which travels through Temporal. */
const OUTPUT_BYTES = 256 * 1024;
/** The schema is limited because it is part of every request. */
const SCHEMA_BYTES = 64 * 1024;
/** Nesting is limited because validators and parsers recurse. */
const DEPTH = 64;

/** Throws an `InputError` unless the task's `output` is a schema that both we and the API can use. */
export function checkSchema(schema: JsonObject): void {
  const excess = sizeProblem(schema, SCHEMA_BYTES);
  if (excess) throw new InputError(`The output schema ${excess}.`);
  try {
    // The schema is run once, since a reference to itself compiles and fails only when it is used.
    compile(schema)(null);
  } catch (error) {
    const why = brief(messageOf(error).replace(/^(strict mode|schema is invalid): /, ""), 200);
    throw new InputError(`output is not a JSON Schema (draft 2020-12): ${why}.`);
  }
}

/** What is wrong with the `output` of a `finish`, if anything. */
export function outputProblem(output: unknown, schema: JsonObject | undefined): string | undefined {
  const excess = sizeProblem(output, OUTPUT_BYTES);
  if (excess) return `output ${excess}. Save a large result as a file in ~/work`;
  const validate = schema && compile(schema);
  if (!validate || validate(output)) return undefined;
  const problems = (validate.errors ?? [])
    .slice(0, 10)
    .map(({ instancePath, message, params }) => `output${instancePath} ${message} ${JSON.stringify(params)}`);
  return `output does not meet its schema: ${brief(problems.join("; "), 2000)}`;
}

/**
 * Rewrites the schema for use as the `output` property of a tool's input, where references start from the tool's own
 * schema.
 */
export function asProperty(schema: JsonObject): unknown {
  return JSON.parse(JSON.stringify(withoutIdentity(schema)), (key, value: unknown) =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#(?=\/|$)/, "#/properties/output") : value,
  );
}

/** Unknown keywords are errors: a misspelt `required` would check nothing, and the newest models reject them. */
function compile(schema: JsonObject) {
  // Ajv is loaded lazily. Few tasks have a schema, and it would slow the start of every command.
  const require = createRequire(import.meta.url);
  const { Ajv2020 }: typeof import("ajv/dist/2020.js") = require("ajv/dist/2020.js");
  const formats: typeof import("ajv-formats") = require("ajv-formats");
  const ajv = new Ajv2020({ allErrors: true, strictTypes: false, strictTuples: false, logger: false });
  formats.default(ajv, { keywords: false });
  for (const extension of ["nullable", "$async"]) ajv.removeKeyword(extension);
  return ajv.compile(withoutIdentity(schema));
}

/** Drops `$schema` and `$id`. Generators often declare an older draft for a schema that means the same in ours. */
function withoutIdentity({ $schema: _draft, $id: _id, ...schema }: JsonObject): JsonObject {
  return schema;
}

export function sizeProblem(value: unknown, bytes: number): string | undefined {
  if (isDeeper(value, DEPTH)) return `is nested more than ${DEPTH} levels deep`;
  return Buffer.byteLength(JSON.stringify(value)) > bytes ? `is larger than ${bytes / 1024} KB` : undefined;
}

function isDeeper(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => isDeeper(child, depth - 1));
}
