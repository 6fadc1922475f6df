// Builds the sample of a write, by finding which of its fields hold the row's values.

import { percentDecode } from "../../../requests/encoding.js";
import { type Field, formFields } from "../../../requests/fields.js";
import { blankNumbers, type ParsedRequest, shapeOf, shortHash } from "../../../requests/shape.js";
import type { Form } from "../../../task/form.js";
import type { FieldBinding, RowValue, Sample } from "../../../task/grant.js";
import { matchOptions, plainText } from "../../../task/values.js";
import { spellingsOf } from "./spellings.js";

/** A value with fewer characters than this may match a field by chance, such as a counter or a flag. */
const MIN_DISTINCTIVE_LENGTH = 4;

/** A longer text is prose or a file, and is not searched for values within it. */
const MAX_COMPOSITE = 1000;

/** Fields that differ from one request to the next, whatever the form holds. */
const VOLATILE_FIELD = /token|csrf|xsrf|nonce|viewstate|eventvalidation|timestamp|signature|^(id|\??_)$/i;

interface SentField {
  name: string;
  text: string;
}

/** `form` is what the page showed. It supplies the labels of fields, and of the options that are sent as ids. */
export function sampleOf(request: ParsedRequest, values: RowValue[], form: Form | null): Sample {
  const present = values.filter(({ texts }) => texts.some(Boolean));
  // The clicked button's field is left out if no other button has its name. It holds only a caption, which may change.
  const fields = fieldsOf(request).filter(({ name, text }) => text !== "" && name !== form?.control?.name);
  const finder = new BindingFinder(form);
  const single = present.filter(({ of }) => of !== "lines");
  const ties = [
    ...fields.flatMap((field) => finder.inField(field, single)),
    ...present.flatMap((value) => (value.of === "lines" ? finder.inLines(fields, value) : [])),
  ];
  return {
    shape: shapeOf(
      request,
      single.flatMap(({ texts }) => texts),
    ),
    isReadable: request.fields !== undefined,
    ties: ties.filter(({ field, isNamed }) => isNamed || !VOLATILE_FIELD.test(field)),
    fields: fields.map(({ name, text }) => [name, shortHash(text)]),
    varying: fields.flatMap(({ name }) => (VOLATILE_FIELD.test(name) ? blankNumbers(name) : [])),
    seen: present.map(({ name }) => name),
  };
}

/** The fields of the path, the query and the body. A repeated name gets a number. */
function fieldsOf({ url, fields = [] }: ParsedRequest): SentField[] {
  const { pathname, search } = new URL(url);
  const all: Field[] = [
    ...pathname.split("/").map((part, at) => ({ name: `(path ${at})`, value: percentDecode(part) })),
    ...formFields(search.slice(1)).map(({ name, value }) => ({ name: `?${name}`, value })),
    ...fields,
  ];
  const counts = new Map<string, number>();
  return all.map(({ name, value }) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return { name: count > 1 ? `${name}#${count}` : name, text: value === "null" ? "" : value };
  });
}

/** Normalises a name, so that `Unit price`, `unitPrice` and `invoice[unit_price]` are equal. */
function bareName(name: string): string {
  const last = name.split(/[.[#]/).findLast((part) => /\p{L}/u.test(part)) ?? name;
  return last.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
}

class BindingFinder {
  private readonly shown: Form["fields"];

  constructor(form: Form | null) {
    this.shown = form?.fields ?? [];
  }

  inField(field: SentField, values: RowValue[]): FieldBinding[] {
    const whole = values.flatMap((value) =>
      this.spellings(field, value.texts[0] ?? "", value).map((one) => this.binding(field, value, one)),
    );
    return whole.length > 0 ? whole : this.inComposite(field, values);
  }

  /**
   * Finds groups of fields whose names differ only in their numbers, and that hold all of a column's values in order.
   */
  inLines(fields: SentField[], value: RowValue): FieldBinding[] {
    const texts = value.texts.filter(Boolean);
    const groups = new Map<string, SentField[]>();
    for (const field of fields) {
      const name = blankNumbers(field.name);
      groups.set(name, [...(groups.get(name) ?? []), field]);
    }
    return [...groups].flatMap(([name, group]) => {
      if (group.length !== texts.length || !group[0]) return [];
      const [first = [], ...others] = group.map((field, at) => this.spellings(field, texts[at] ?? "", value));
      const field = group[0];
      return first
        .filter((spelling) => others.every((some) => some.includes(spelling)))
        .map((spelling) => ({ ...this.binding(field, value, spelling), field: `each ${name}` }));
    });
  }

  private spellings(field: SentField, text: string, { type }: RowValue): string[] {
    const named = this.shown.filter(({ name }) => blankNumbers(name) === blankNumbers(field.name));
    // A script may send a choice under another name than its field has.
    const options = (named.length > 0 ? named : this.shown).filter(({ sent }) => sent === field.text);
    const isId = matchOptions(
      text,
      options.map(({ shown }) => shown),
    ).length;
    return [...spellingsOf(field, text, type), ...(isId ? ["id"] : [])];
  }

  /**
   * Finds values inside a field that mixes them with fixed words, such as a subject made of a reference and a title.
   */
  private inComposite(field: SentField, values: RowValue[]): FieldBinding[] {
    if (field.text.length > MAX_COMPOSITE) return [];
    const textOf = ({ texts }: RowValue) => plainText(texts[0] ?? "");
    let pattern = plainText(field.text);
    const found = values
      .filter((value) => textOf(value).length > 1)
      .toSorted((a, b) => textOf(b).length - textOf(a).length)
      .filter((value) => {
        const before = pattern;
        const literal = textOf(value).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
        const whole = new RegExp(String.raw`(?<![\p{L}\p{N}])${literal}(?![\p{L}\p{N}])`, "u");
        pattern = pattern.replace(whole, `\0${shortHash(value.name)}\0`);
        return pattern !== before;
      });
    return found.some((value) => textOf(value).length >= MIN_DISTINCTIVE_LENGTH)
      ? found.map((value) => this.binding(field, value, `in ${shortHash(pattern)}`))
      : [];
  }

  private binding(field: SentField, { name }: RowValue, spelling: string): FieldBinding {
    const label = this.shown.find((one) => one.name === field.name)?.label ?? "";
    return {
      field: field.name,
      value: name,
      spelling,
      isNamed: [field.name, label].some((one) => bareName(one) === bareName(name)) || undefined,
      isShort: field.text.length < MIN_DISTINCTIVE_LENGTH || undefined,
    };
  }
}
