import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { decodeText } from "../../requests/encoding.js";
import { type Field, formFields, jsonFields, multipartParts, partField } from "../../requests/fields.js";
import type { Mask } from "./mask.js";

/** Parsing and masking block the guard, and nobody reads more text than this. Uploaded files do not count toward it. */
const MAX_TEXT_BYTES = 1024 * 1024;

const MULTIPART = /^multipart\/form-data; ?boundary=("?)([\w'()+./:=?-]+)\1$/i;
const FORM = /^application\/x-www-form-urlencoded(; ?charset=[\w-]+)?$/i;

/** Some scripts send a form under another type, or under none. */
const LOOKS_LIKE_FORM = /^&?[\w.%+~*[\]-]+=[^&\s]*(&[\w.%+~*[\]-]+=[^&\s]*)*$/;

export interface Body {
  /** The same for bodies that differ only in their multipart boundary, which a browser picks anew each time. */
  hash: string;
  fields: Field[];
  /** We could not parse the body, so a server may find fields in it that we did not. */
  opaque: boolean;
}

/**
 * Parses a request's body. `mask` runs before a form is split, since a page that fails to encode a secret would
 * otherwise spread it over several fields.
 */
export function readBody(bytes: Buffer, type: string, encoding: string, mask: Mask = (text) => text): Body {
  const hash = digest([type, encoding, bytes]);
  const opaqueBody = (remark: string): Body => ({
    hash,
    fields: [{ name: "(body)", value: "", remark }],
    opaque: true,
  });
  const size = `${type || "no type"}, ${bytes.length} bytes`;
  if (bytes.length === 0) return { hash, fields: [], opaque: false };
  if (encoding !== "") return opaqueBody(`${size}, encoded as ${encoding}, not shown`);

  const multipart = readMultipart(bytes, type);
  if (multipart) return multipart;
  if (bytes.length > MAX_TEXT_BYTES) return opaqueBody(`${size}, too long to show`);
  const text = decodeText(bytes);
  if (FORM.test(type) || (!/form|multipart/i.test(type) && LOOKS_LIKE_FORM.test(text)))
    return { hash, fields: formFields(mask(text)), opaque: false };
  if (!isUtf8(bytes) && !/text|xml|json|form/i.test(type)) return opaqueBody(`${size}, not text, not shown`);
  const fields = /form|multipart/i.test(type) ? undefined : jsonFields(text);
  return { hash, fields: fields ?? [{ name: "(body)", value: text }], opaque: fields === undefined };
}

function readMultipart(bytes: Buffer, type: string): Body | undefined {
  const boundary = MULTIPART.exec(type)?.[2];
  const parts = boundary === undefined ? undefined : multipartParts(bytes, boundary);
  if (parts === undefined) return undefined;
  const fields: Field[] = [];
  let bytesLeft = MAX_TEXT_BYTES;
  for (const part of parts) {
    const field = partField(part, bytesLeft);
    if (field === undefined) return undefined;
    fields.push(field);
    bytesLeft -= field.value.length;
  }
  return { hash: digest(["multipart", "", "", ...parts]), fields, opaque: false };
}

/** The SHA-256 of a list. Each item's length goes in too, so that no two lists share it. */
export function digest(items: (string | Buffer)[]): string {
  const hash = createHash("sha256");
  for (const item of items) hash.update(`${Buffer.byteLength(item)}:`).update(item);
  return hash.digest("hex");
}
