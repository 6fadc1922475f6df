// Classifies a page's requests by kind, regardless of which record they are about.
import { createHash } from "node:crypto";
import { type Field, formFields } from "./fields.js";

export interface ParsedRequest {
  method: string;
  url: string;
  /** The fields of the body, or undefined if it could not be parsed. */
  fields: Field[] | undefined;
}

/** In an app with one URL for everything, a field with such a name says what to do. */
const COMMAND = /^(action|cmd|command|do|op|operation|controller|_?method)$/i;

const READING_VERB = /^(read|search|get|default|change|onchange|list|find|fetch|count|autocomplete)$/;
/** Words that make a call a write although it has a reading verb, as in `get_or_create` and `mark_read`. */
const WRITING_WORD =
  /^(create|write|set|mark|save|update|delete|remove|add|post|send|clear|reset|make|copy|import|load|toggle|next|as|and|or)$/;

const RECORD_VERB = /^(create|write|save|update|delete|remove|unlink|post)$/;

/** An id that is not a number, such as a UUID. */
const LONG_ID = /^[\da-f-]{16,}$/i;

export function isReadMethod(method: string): boolean {
  return ["GET", "HEAD", "OPTIONS"].includes(method);
}

export function shortHash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** Replaces the numbers in a field's name, so that all lines of a form have the same field names. */
export function blankNumbers(name: string): string {
  return name.replace(/#\d+$/, "").replace(/\d+/g, "0");
}

/**
 * The method that a JSON-RPC request calls. Some clients call a generic method, and pass the real one as a parameter.
 */
export function remoteCallOf({ fields = [] }: Pick<ParsedRequest, "fields">): string | undefined {
  const named = (wanted: string) => fields.filter(({ name }) => name === wanted).map(({ value }) => value);
  const [[outer, ...others], inner] = [named("method"), named("params.method")];
  const hasParameters = fields.some(({ name }) => /^(params\b|jsonrpc$)/.test(name));
  return hasParameters && outer && others.length === 0 && inner.length <= 1
    ? [outer, ...inner].join(".")
    : undefined;
}

/** Whether a request's HTTP method, or the name of the remote method that it calls, says that it changes a record. */
export function isPlainWrite(request: ParsedRequest): boolean {
  return request.method === "DELETE" || wordsOfCall(request).some((word) => RECORD_VERB.test(word));
}

function wordsOfCall(request: Pick<ParsedRequest, "fields">): string[] {
  const name = remoteCallOf(request)?.split(/[./]/).at(-1) ?? "";
  return name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[_-]+/);
}

/** Whether a request calls a remote method that is named with a reading verb, such as `model.invoice.search_read`. */
export function isReadingCall(request: Pick<ParsedRequest, "fields">): boolean {
  const words = wordsOfCall(request);
  // `change` alone is a write, whereas `on_change` only redraws a form.
  const isRead = (word: string, at: number) =>
    READING_VERB.test(word) && (word !== "change" || words[at - 1] === "on");
  return words.some(isRead) && !words.some((word) => WRITING_WORD.test(word));
}

/**
 * A hash that is equal for requests that do the same thing to different records. It covers the method, the path with
 * its ids and any of `values` blanked, the query's keys, and the remote call's name or else the names of the body's
 * fields.
 */
export function shapeOf(request: ParsedRequest, values: string[] = []): string {
  const query = formFields(new URL(request.url).search.slice(1));
  const fields = request.fields ?? [{ name: "(unread)", value: "" }];
  const names = (some: Field[]) => [...new Set(some.map(({ name }) => blankNumbers(name)))].sort();
  const commands = [...query, ...fields].filter(
    // The text of a GraphQL query counts too, since one URL takes both queries and mutations.
    ({ name, value }) =>
      COMMAND.test(name) || (name === "query" && /^\s*(query|mutation)\b.*\{/s.test(value)),
  );
  return shortHash([
    routeOf(request, values),
    names(query),
    remoteCallOf(request) ?? names(fields),
    commands.map(({ value }) => value),
  ]);
}

/** An id that all reading calls to one host share. Undefined for any other request. */
export function readingFamilyOf(request: ParsedRequest): string | undefined {
  return isReadingCall(request)
    ? shortHash([request.method, new URL(request.url).origin, "reading calls"])
    : undefined;
}

function routeOf({ method, url }: ParsedRequest, values: string[]): string {
  const { origin, pathname } = new URL(url);
  const encodedValues = new Set(
    values.filter(Boolean).map((value) => encodeURIComponent(value.toWellFormed())),
  );
  const segments = pathname
    .split("/")
    .map((part) => (encodedValues.has(part) || LONG_ID.test(part) ? "0" : part));
  return `${method} ${origin}${blankNumbers(segments.join("/"))}`;
}
