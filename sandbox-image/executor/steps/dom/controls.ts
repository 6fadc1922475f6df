import type { Names } from "./names.js";

/** What a control is and holds. */
export interface Control {
  /** An input's type, a role, or a word such as "select". */
  type: string;
  value?: string;
  /** The first of a select's options, and how many it has. */
  options?: string[];
  optionCount?: number;
  states: string[];
  href?: string;
  /** What a person would call it. */
  caption: string;
}

/** Whether a field holds a password, or shows dots because a secret was typed into it. */
export function isSecret(field: Element): boolean {
  return (
    field.matches("input[type=password], [autocomplete$=-password]") ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"))
  );
}

/** Returns a function that describes an element, if a person can operate it or read a value from it. */
export function createControls(names: Names, holdsSecret: typeof isSecret) {
  const PRESSED = /^(button|link|tab|menuitem|option|treeitem)$/;
  const TICKED = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/;
  const VALUED = /^(textbox|searchbox|combobox|spinbutton|slider)$/;
  const MAX_OPTIONS = 12;
  const LIST = "[role=listbox], [role=menu]";

  function statesOf(element: Element): string[] {
    const states = {
      disabled: element.matches(":disabled") || element.closest("[aria-disabled=true]"),
      "read-only": element.matches("input[readonly], textarea[readonly], [aria-readonly=true]"),
      required: element.matches(":required, [aria-required=true]"),
      invalid: element.matches(":user-invalid, [aria-invalid=true]"),
      selected: element.matches("[aria-selected=true], [aria-pressed=true]"),
      expanded: element.matches("[aria-expanded=true], details[open] > summary"),
    };
    return Object.entries(states).flatMap(([state, holds]) => (holds ? state : []));
  }

  /**
   * Older autocomplete widgets have no ARIA attributes, so they are recognised by their class or by a list beside them.
   */
  const isAutocomplete = (field: Element) =>
    field.matches(
      "[list], [role=combobox], [aria-autocomplete]:not([aria-autocomplete=none]), [class*=autocomplete i], [class*=typeahead i]",
    ) ||
    (field.parentElement?.querySelectorAll("input:not([type=hidden])").length === 1 &&
      field.parentElement.querySelector(`:scope > :is(${LIST}), :scope > * > :is(${LIST})`) !== null);

  function contentOf(element: Element): Partial<Control> | undefined {
    const role = names.roleOf(element);
    // A styled checkbox is hidden, and its label stands in for it.
    const box = element instanceof HTMLLabelElement ? element.control : null;
    if (box?.matches("[type=checkbox], [type=radio]") && !names.isVisible(box)) return contentOf(box);
    if (TICKED.test(role))
      return {
        type: role,
        states: [element.matches(":checked, [aria-checked=true]") ? "checked" : "unchecked"],
      };
    if (element instanceof HTMLSelectElement) {
      const options = [...element.options].map(({ label }) => label).filter((label) => label.trim());
      const value = [...element.selectedOptions].map(({ label }) => label).join(", ");
      const type = element.multiple ? "multi-select" : "select";
      return { type, value, options: options.slice(0, MAX_OPTIONS), optionCount: options.length };
    }
    if (element.matches("input[type=file]"))
      return { type: "file", states: names.isVisible(element) ? [] : ["hidden"] };
    if (element instanceof HTMLAnchorElement && role === "link")
      return {
        type: role,
        href: /^(#?$|javascript:)/.test(element.getAttribute("href") ?? "") ? "" : element.href,
      };
    if (PRESSED.test(role)) return { type: role };
    if (element.localName === "summary") return { type: "button" };

    const isInput = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
    const isEditor = element instanceof HTMLElement && element.isContentEditable;
    if (!(isInput || isEditor || VALUED.test(role) || element.localName === "output")) return undefined;
    if (!isInput && element.querySelector("input:not([type=hidden])") && role === "combobox")
      return undefined;
    if (holdsSecret(element)) return { type: "password" };
    if (isInput)
      return { type: isAutocomplete(element) ? "autocomplete" : element.type, value: element.value };
    const value = element.ariaValueNow ?? (element instanceof HTMLElement ? element.innerText : "");
    return { type: isEditor ? "editor" : role === "combobox" ? "dropdown" : role || "output", value };
  }

  /** With `isClickable`, an element that is not a known kind of control is described too. */
  return (element: Element, isClickable: boolean): Control | undefined => {
    const content = contentOf(element) ?? (isClickable ? {} : undefined);
    if (!content) return undefined;
    const { type = "clickable", states = [], value } = content;
    const caption =
      names.nameOf(element).replace(/[\p{Co}\0]/gu, "") ||
      (value === undefined && type !== "password" ? names.textOf(element) : "") ||
      (element.querySelector("img[alt]")?.getAttribute("alt") ?? "");
    return {
      ...content,
      type,
      value: value?.slice(0, 1000),
      states: [...states, ...statesOf(element)],
      caption: names.plain(caption.slice(0, 1000)),
    };
  };
}
