import { type Field, formFields } from "../../requests/fields.js";
import type { Form, FormField } from "../../task/form.js";
import { clip } from "../../task/text.js";
import { plainText } from "../../task/values.js";
import type { HeldRequest } from "../sandbox.js";
import { readBody } from "./body.js";
import { type Exchange, headerOf, splitTarget, urlOf } from "./exchange.js";
import type { Mask } from "./mask.js";
import { overridesOf } from "./rules.js";

/**
 * The view is limited in size, since it passes through Temporal's history and is read on a terminal or in a chat
 * message.
 */
const MAX_VALUE = 4000;
const MAX_TOTAL = 30_000;
const MAX_FIELDS = 500;

/** Headers that the browser sets itself, and that say nothing about what the request does. */
const STANDARD_HEADER =
  /^(accept(-.*)?|cache-control|(proxy-)?connection|content-(length|type)|host|origin|pragma|priority|referer|sec-.*|transfer-encoding|upgrade-insecure-requests|user-agent)$/;

/** A request as it is shown to a person. Secrets are masked, and anything that is left out is mentioned. */
export function viewOf(
  exchange: Exchange,
  bytes: Buffer,
  mask: Mask,
  form: Form | null,
): Omit<HeldRequest, "id"> {
  const query = formFields(mask(splitTarget(exchange.target).query));
  const body = readBody(
    bytes,
    headerOf(exchange, "content-type"),
    headerOf(exchange, "content-encoding"),
    mask,
  );
  const overrides = overridesOf(exchange);
  const all: Field[] = [
    ...overrides.map(({ name, value }) => ({ name: `(header ${name})`, value })),
    ...query.map(({ name, value }) => ({ name: `?${name}`, value })),
    ...body.fields,
  ];
  const show = (text: string) => shorten(escapeInvisible(mask(text)));

  const fields: HeldRequest["fields"] = [];
  let charactersLeft = MAX_TOTAL;
  for (const { name, value, remark } of all.slice(0, MAX_FIELDS)) {
    const field = { name: show(name), value: show(remark ? `${value} (${remark})`.trimStart() : value) };
    charactersLeft -= field.name.length + field.value.length;
    if (charactersLeft < 0) break;
    fields.push(field);
  }
  if (fields.length < all.length) {
    fields.push({ name: "(not shown)", value: `${all.length - fields.length} more fields` });
  }
  // Only the names of other headers are shown. Their values are cookies and tokens, which must stay out of the log.
  const headers = Object.keys(exchange.request.headers).filter(
    (name) => !STANDARD_HEADER.test(name) && !overrides.some((override) => override.name === name),
  );
  if (headers.length > 0) fields.push({ name: "(headers not shown)", value: show(headers.join(", ")) });
  return {
    method: exchange.request.method ?? "",
    url: show(urlOf(exchange)),
    fields,
    labelled: labelled(all.slice(0, fields.length), form).map(({ name, value }) => ({
      name: show(name),
      value: show(value),
    })),
    control: form?.control && { label: show(form.control.label), region: form.control.region },
  };
}

/** The request's own values under the labels that the form has for them, and an option's label in place of its id. */
function labelled(fields: Field[], form: Form | null): Field[] {
  const left = new Set(form?.fields);
  const take = (fits: (field: FormField) => boolean) => {
    const field = [...left].find(fits);
    return field && left.delete(field) ? field : undefined;
  };
  const names = new Set(fields.map(({ name }) => name));
  return fields.flatMap(({ name, value }) => {
    const holds = ({ shown, sent }: FormField) => (sent ?? plainText(shown)) === plainText(value);
    const field =
      take((one) => one.name === name && holds(one)) ??
      // A script may send a field under another name, so we also match by value, unless the value is short enough to
      // fit any field.
      take((one) => !names.has(one.name) && holds(one) && value.length > 2) ??
      take((one) => one.name === name && one.sent === undefined && value !== "");
    return field ? { name: field.label, value: holds(field) ? field.shown : value } : [];
  });
}

/**
 * Escapes characters that would be invisible, reverse the text, control a terminal or look like the start of the next
 * field.
 */
export function escapeInvisible(text: string): string {
  return text
    .replace(/\r?\n/g, "\\n")
    .replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
}

function shorten(text: string): string {
  const start = clip(text, MAX_VALUE);
  return start === text ? text : `${start} (${text.length - start.length + 1} more characters not shown)`;
}
