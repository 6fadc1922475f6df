// What kind of request a page has made, whichever record it is about.
import { createHash } from "node:crypto";
import { type Field, formFields } from "./fields.js";

export interface ParsedRequest {
  method: string;
  url: string;
  /** Those of its body. Undefined where that could not be read. */
  fields: Field[] | undefined;
}

/** Apps with one address for everything say in such a field what is to be done. */
const COMMAND = /^(action|cmd|command|do|op|operation|controller|_?method)$/i;

const READING_VERB = /^(read|search|get|default|change|onchange|list|find|fetch|count|autocomplete)$/;
/** As in `get_or_create` and `mark_read`. */
const WRITING_WORD =
  /^(create|write|set|mark|save|update|delete|remove|add|post|send|clear|reset|make|copy|import|load|toggle|next|as|and|or)$/;

const RECORD_VERB = /^(create|write|save|update|delete|remove|unlink|post)$/;

/** An id that is no number, such as a UUID. */
const LONG_ID = /^[\da-f-]{16,}$/i;

export function isReadMethod(method: string): boolean {
  return ["GET", "HEAD", "OPTIONS"].includes(method);
}

export function shortHash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** A field's name without what numbers it, so that all lines of a form have the same names. */
export function blankNumbers(name: string): string {
  return name.replace(/#\d+$/, "").replace(/\d+/g, "0");
}

/** The method that a JSON-RPC request calls. Some clients put it among the parameters of a general one. */
export function remoteCallOf({ fields = [] }: Pick<ParsedRequest, "fields">): string | undefined {
  const named = (wanted: string) => fields.filter(({ name }) => name === wanted).map(({ value }) => value);
  const [[outer, ...others], inner] = [named("method"), named("params.method")];
  const hasParameters = fields.some(({ name }) => /^(params\b|jsonrpc$)/.test(name));
  return hasParameters && outer && others.length === 0 && inner.length <= 1
    ? [outer, ...inner].join(".")
    : undefined;
}

/** Whether its HTTP method, or the name of the remote method that it calls, says that it changes a record. */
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

/** Whether it calls a remote method that is named with a reading verb, such as `model.invoice.search_read`. */
export function isReadingCall(request: Pick<ParsedRequest, "fields">): boolean {
  const words = wordsOfCall(request);
  // To change something is to write, whereas `on_change` only redraws a form.
  const isRead = (word: string, at: number) =>
    READING_VERB.test(word) && (word !== "change" || words[at - 1] === "on");
  return words.some(isRead) && !words.some((word) => WRITING_WORD.test(word));
}

/**
 * What two requests share where they do the same to other records: the method, the path with its ids blanked, the
 * query's keys, and the remote call's name or else the names of the body's fields. A path may also have `values`.
 */
export function shapeOf(request: ParsedRequest, values: string[] = []): string {
  const query = formFields(new URL(request.url).search.slice(1));
  const fields = request.fields ?? [{ name: "(unread)", value: "" }];
  const names = (some: Field[]) => [...new Set(some.map(({ name }) => blankNumbers(name)))].sort();
  const commands = [...query, ...fields].filter(
    // One GraphQL address takes both queries and mutations.
    ({ name, value }) =>
      COMMAND.test(name) || (name === "query" && /^\s*(query|mutation)\b.*\{/s.test(value)),
  );
  return shortHash([
    addressOf(request, values),
    names(query),
    remoteCallOf(request) ?? names(fields),
    commands.map(({ value }) => value),
  ]);
}

/** What all reading calls to one host share. */
export function readingFamilyOf(request: ParsedRequest): string | undefined {
  return isReadingCall(request)
    ? shortHash([request.method, new URL(request.url).origin, "reading calls"])
    : undefined;
}

function addressOf({ method, url }: ParsedRequest, values: string[]): string {
  const { origin, pathname } = new URL(url);
  const spelt = new Set(values.filter(Boolean).map((value) => encodeURIComponent(value.toWellFormed())));
  const segments = pathname.split("/").map((part) => (spelt.has(part) || LONG_ID.test(part) ? "0" : part));
  return `${method} ${origin}${blankNumbers(segments.join("/"))}`;
}
