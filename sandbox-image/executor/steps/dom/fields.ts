import type { Form, FormField } from "../../../../task/form.js";
import { createControls, isSecret } from "./controls.js";
import { createNames } from "./names.js";

/** The functions that `readFields` needs in the page, for `sourceOfCall`. */
export const FIELD_PARTS = { createControls, createNames, isSecret, readFields };

/** The form in this frame as a person sees it. `control` is reported as its control, without a region. */
function readFields(
  parts: {
    createControls: typeof createControls;
    createNames: typeof createNames;
    isSecret: typeof isSecret;
  },
  control: Element | undefined,
): Form {
  const FIELD =
    "select, textarea, output, input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), [contenteditable]:not([contenteditable=false]), [role=textbox], [role=combobox], [role=spinbutton], [aria-checked=true]";
  const BUTTON = "button, input:is([type=submit], [type=button], [type=image])";
  /** The limits of the schema. */
  const MAX = { fields: 500, characters: 2000 };
  const names = parts.createNames();
  const controlOf = parts.createControls(names, parts.isSecret);
  const clip = (text: string) =>
    text.length > MAX.characters ? `${text.slice(0, MAX.characters - 1).toWellFormed()}…` : text;
  const tidy = (text: string) => clip(names.plain(text.replace(/[\p{Co}\0]/gu, "")));
  const nameOf = (element: Element) => clip(element.getAttribute("name") ?? "");

  /** The text just before a field, or in the cell before its own. One that belongs to another field does not count. */
  function textBefore(field: Element): string {
    let at: Node | null = field;
    for (let steps = 0; at && steps < 12 && !/^(FORM|BODY|TR)$/.test(at.nodeName); steps++) {
      const before: Node | null = at.previousSibling;
      at = before ?? at.parentNode;
      if (!before || (before instanceof Element && !names.isVisible(before))) continue;
      if (before instanceof Element && (before.matches(FIELD) || before.querySelector(FIELD))) break;
      if (before instanceof Element && before.matches(BUTTON)) continue;
      const text = tidy(names.textOf(before));
      if (/\p{L}/u.test(text)) return text.length <= 100 ? text : "";
    }
    return "";
  }

  /** The heading above a field in a table of lines. */
  function headingOver(field: Element): string {
    const cell = field.closest("td");
    const heading = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
    return heading?.matches("thead *, th") ? tidy(names.textOf(heading)) : "";
  }

  const statedLabel = (field: Element) => (names.labelsOf(field).length > 0 ? tidy(names.nameOf(field)) : "");
  const labelOf = (field: Element) =>
    statedLabel(field) ||
    headingOver(field) ||
    textBefore(field) ||
    tidy(names.nameOf(field)) ||
    nameOf(field);
  const textAfter = ({ nextSibling }: Element) => (nextSibling ? tidy(names.textOf(nextSibling)) : "");

  function radioOf(radio: Element): FormField {
    const name = nameOf(radio);
    const group = radio.closest("fieldset, [role=radiogroup]");
    const legend = group?.querySelector("legend");
    const first =
      (radio.closest("form") ?? document).querySelector(`input[name="${CSS.escape(name)}"]`) ?? radio;
    const sent = radio instanceof HTMLInputElement ? radio.value : undefined;
    return {
      name,
      label: (legend ? tidy(names.textOf(legend)) : group && statedLabel(group)) || textBefore(first) || name,
      shown: tidy(names.nameOf(radio)) || textAfter(radio) || (sent ?? "yes"),
      sent,
    };
  }

  /** An autocomplete often keeps the id of its choice in a hidden input beside it. */
  function companionOf(field: Element): HTMLInputElement | undefined {
    const [hidden, second] = field.parentElement?.querySelectorAll(":scope > input[type=hidden]") ?? [];
    const isAlone = field.parentElement?.localName !== "form" && !second;
    return isAlone && hidden instanceof HTMLInputElement && hidden.value ? hidden : undefined;
  }

  function contentOf(field: Element): (Partial<FormField> & Pick<FormField, "shown">) | undefined {
    const input = field instanceof HTMLInputElement ? field : undefined;
    if (input?.type === "file")
      return { shown: Array.from(input.files ?? [], ({ name }) => name).join(", ") };
    if (field.matches("[type=checkbox], [type=radio], [aria-checked]")) {
      if (!field.matches(":checked, [aria-checked=true]")) return undefined;
      // A styled box is hidden, and its label stands in for it.
      if (!names.isVisible(field) && ![...(input?.labels ?? [])].some(names.isVisible)) return undefined;
      if (names.roleOf(field) === "radio") return radioOf(field);
      return {
        label: tidy(names.nameOf(field)) || textAfter(field) || undefined,
        shown: "yes",
        sent: input?.value,
      };
    }
    const isText = input ?? field instanceof HTMLTextAreaElement;
    const typed = input?.value ?? (field instanceof HTMLTextAreaElement ? field.value : undefined);
    if ((isText && !typed) || !names.isVisible(field)) return undefined;
    const { type, value } = controlOf(field, false) ?? {};
    if (value === undefined) return undefined;
    if (field instanceof HTMLSelectElement) {
      const sent = Array.from(field.selectedOptions, (option) => option.value).join(", ");
      return sent ? { shown: value, sent } : undefined;
    }
    const companion = input && (type === "autocomplete" || !input.name) ? companionOf(input) : undefined;
    return { shown: typed ?? value, ...(companion && { name: nameOf(companion), sent: companion.value }) };
  }

  const form =
    control instanceof HTMLButtonElement || control instanceof HTMLInputElement ? control.form : null;
  const all = names.roots.flatMap((root) => [...root.querySelectorAll(FIELD)]);
  // If there may be too many fields, those of the control's own form come first.
  if (form && all.length > MAX.fields)
    all.sort((a, b) => Number(form.contains(b)) - Number(form.contains(a)));
  const fields: FormField[] = [];
  for (const field of all) {
    const content = contentOf(field);
    if (!content?.shown.trim()) continue;
    const { name = nameOf(field), label = labelOf(field), shown, sent } = content;
    const differs = sent !== undefined && sent !== shown;
    if (fields.push({ name, label, shown: clip(shown), ...(differs && { sent: clip(sent) }) }) === MAX.fields)
      break;
  }
  const passwords = all
    .filter((field) => field.matches("input[type=password][name]"))
    .slice(0, MAX.fields)
    .map(nameOf);
  if (!control) return { fields, passwords };

  const label = control.matches(FIELD) ? labelOf(control) : tidy(controlOf(control, true)?.caption ?? "");
  const name = control.matches(BUTTON) ? nameOf(control) : "";
  const isShared = names.elements.some(
    (one) =>
      one !== control && nameOf(one) === name && one.matches(BUTTON) && Reflect.get(one, "form") === form,
  );
  return { fields, passwords, control: { label: label.slice(0, 200), ...(name && !isShared && { name }) } };
}
