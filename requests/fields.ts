import { isUtf8 } from "node:buffer";
import { isJson } from "../task/text.js";
import { decodeText, percentDecode } from "./encoding.js";

/** A field of a request. For a file, `value` is its name and `remark` gives its type and size. */
export interface Field {
  name: string;
  value: string;
  remark?: string;
}

export function formFields(text: string): Field[] {
  const decode = (part: string) => percentDecode(part.replaceAll("+", " "));
  return text
    .split("&")
    .filter((pair) => pair !== "")
    .map((pair) => {
      const [name = "", ...value] = pair.split("=");
      return { name: decode(name), value: decode(value.join("=")) };
    });
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],:"]+/g;
const MAX_JSON_DEPTH = 64;

/**
 * The leaves of a JSON text, named like `lines[0].amount`, or undefined if it is not JSON. It reads tokens, since
 * `JSON.parse` would hide a repeated key and round a long number.
 */
export function jsonFields(text: string): Field[] | undefined {
  if (!isJson(text)) return undefined;
  const fields: Field[] = [];
  /** An index in an array, a key in an object, or null where a key comes next. */
  const path: (number | string | null)[] = [];
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    const place = path.at(-1);
    const value = token.startsWith('"') ? String(JSON.parse(token)) : token;
    if (token === "{" || token === "[") path.push(token === "[" ? 0 : null);
    else if (token === "}" || token === "]") path.pop();
    else if (token === ",") path.splice(-1, 1, typeof place === "number" ? place + 1 : null);
    else if (place === null) path.splice(-1, 1, value);
    else fields.push({ name: nameOf(path), value });
    if (path.length > MAX_JSON_DEPTH) return undefined;
  }
  return fields;
}

function nameOf(path: (number | string | null)[]): string {
  return path.reduce<string>(
    (name, step, depth) =>
      typeof step === "number" ? `${name}[${step}]` : `${name}${depth ? "." : ""}${step}`,
    path.length === 0 ? "(body)" : "",
  );
}

const MAX_PARTS = 10_000;
const PART_HEAD =
  /^\r\ncontent-disposition: form-data; name="([^"\\\r\n]*)"(?:; filename="([^"\r\n]*)")?\r\n(?:content-type: ([^\r\n]*)\r\n)?\r\n/i;

/**
 * The parts of a multipart body, or undefined unless the body is laid out exactly as a browser does it. Parsers
 * disagree about any other layout, and a lenient one skips bytes that the server may read.
 */
export function multipartParts(body: Buffer, boundary: string): Buffer[] | undefined {
  const delimiter = `--${boundary}`;
  const parts: Buffer[] = [];
  if (body.indexOf(delimiter) !== 0) return undefined;
  let start = delimiter.length;
  for (let end = body.indexOf(delimiter, start); end !== -1; end = body.indexOf(delimiter, start)) {
    if (body.toString("latin1", end - 2, end) !== "\r\n" || parts.length === MAX_PARTS) return undefined;
    parts.push(body.subarray(start, end - 2));
    start = end + delimiter.length;
  }
  return /^--(\r\n)?$/.test(body.toString("latin1", start, start + 5)) ? parts : undefined;
}

/** Returns undefined if the part has headers that a browser does not send. */
export function partField(part: Buffer, maxText: number): Field | undefined {
  const headEnd = part.indexOf("\r\n\r\n") + 4;
  const [, name, file, type] = PART_HEAD.exec(decodeText(part.subarray(0, headEnd))) ?? [];
  if (name === undefined) return undefined;
  const content = part.subarray(headEnd);
  const isText = file === undefined && content.length <= maxText && (type === undefined || isUtf8(content));
  if (isText || (file === "" && content.length === 0)) return { name, value: decodeText(content) };
  return {
    name,
    value: file ?? "",
    remark: `${type ?? "text"}, ${content.length} bytes, contents not shown`,
  };
}
