import type { Shown } from "../../../../task/page-step.js";

export interface Inspected extends Shown {
  kind: "select" | "file" | "picker" | "text" | "other";
  /** The options of a select, or of an input with a datalist. */
  options?: string[];
  /** Why a person could not use the element now. */
  whyUnusable?: string;
  isFrame: boolean;
}

/** What each element is and shows. With `use`, it is also scrolled into view and tested for what covers it. */
export function inspect(elements: Element[], use: boolean): Inspected[] {
  const DECORATION_PX = 48;
  const textOf = (element: Element) =>
    element instanceof HTMLElement ? element.innerText : element.textContent;

  function valueOf(element: Element): string {
    if (element instanceof HTMLSelectElement)
      return [...element.selectedOptions].map(({ label }) => label).join("\n");
    if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))
      return String(element.checked);
    if (element instanceof HTMLInputElement && element.type === "password") return "";
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
    return element.getAttribute("aria-checked") ?? choiceIn(element) ?? textOf(element) ?? "";
  }

  /** The chosen option of a group of radio buttons. The group's own text would include all of its options. */
  function choiceIn(group: Element): string | undefined {
    const controls = [...group.querySelectorAll("input:not([type=hidden]), select, textarea, [role=radio]")];
    if (controls.length < 2 || !controls.every((one) => one.matches("[type=radio], [role=radio]")))
      return undefined;
    const chosen = controls.find(isTicked);
    if (!chosen) return "";
    return (
      (chosen instanceof HTMLInputElement
        ? (chosen.labels?.[0]?.textContent ?? chosen.value)
        : chosen.textContent) ?? ""
    );
  }

  /** A styled checkbox is hidden, and its label stands in for it. */
  function isTicked(element: Element): boolean {
    return (element.closest("label")?.control ?? element).matches(":checked, [aria-checked=true]");
  }

  function around(element: Element): string | undefined {
    let near = element.parentElement;
    for (let level = 0; near && level < 3 && !near.innerText.trim(); level++) near = near.parentElement;
    return near?.innerText.slice(0, 500);
  }

  function kindOf(element: Element): Inspected["kind"] {
    if (element instanceof HTMLSelectElement) return "select";
    if (element instanceof HTMLTextAreaElement) return element.readOnly ? "other" : "text";
    if (!(element instanceof HTMLInputElement))
      return element instanceof HTMLElement && element.isContentEditable ? "text" : "other";
    if (element.type === "file") return "file";
    if (element.readOnly || /^(checkbox|radio|button|submit|reset|image)$/.test(element.type)) return "other";
    return /^(date|time|datetime-local|month|week|color|range)$/.test(element.type) ? "picker" : "text";
  }

  function findWhyUnusable(element: Element): string | undefined {
    if (element.matches(":disabled") || element.closest("[aria-disabled=true]")) return "is disabled";
    if (element.closest("[inert]")) return "is behind a dialog";
    const root = element.getRootNode();
    const coverOf = () => {
      const [box] = [...element.getClientRects()].filter(({ width, height }) => width > 1 && height > 1);
      if (!box || !(root instanceof Document || root instanceof ShadowRoot)) return undefined;
      const top = root.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      if (!top) return top;
      // A label, a placeholder or an icon may lie over its own field. An overlay that blocks the form is far taller
      // than those.
      const isDecoration =
        element.parentElement?.contains(top) &&
        top.getBoundingClientRect().height < box.height + DECORATION_PX;
      const isOwn =
        element.contains(top) || top === element.parentElement || top.closest("label")?.control === element;
      return isOwn || isDecoration ? undefined : top;
    };
    if (coverOf() === undefined) return undefined;
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const cover = coverOf();
    if (!cover) return undefined;
    const words = textOf(cover.closest("dialog, [role*=dialog]") ?? cover)
      ?.trim()
      .slice(0, 200);
    return `is covered by ${words ? JSON.stringify(words) : `a ${cover.localName}`}`;
  }

  return elements.map((element) => {
    const value = valueOf(element);
    const list = element instanceof HTMLInputElement ? element.list : null;
    return {
      value: value.slice(0, 100_000),
      around: value ? undefined : around(element),
      isTicked: isTicked(element),
      kind: kindOf(element),
      options:
        element instanceof HTMLSelectElement
          ? [...element.options].map(({ label }) => label)
          : list
            ? [...list.options].map((option) => option.value)
            : undefined,
      whyUnusable: use && elements.length === 1 ? findWhyUnusable(element) : undefined,
      isFrame: element.matches("iframe, frame"),
    };
  });
}

/** For each element, how many levels must be climbed from the nearest of `anchors` to reach a common ancestor. */
export function distances(elements: Element[], anchors: Node[]): number[] {
  const ancestors = (node: Node | null): Node[] =>
    node ? [node, ...ancestors(node instanceof ShadowRoot ? node.host : node.parentNode)] : [];
  const chains = anchors.map(ancestors);
  return elements.map((element) => {
    const own = new Set(ancestors(element));
    return Math.min(1e6, ...chains.map((chain) => chain.findIndex((node) => own.has(node))));
  });
}

/** Focuses a field. Returns false if that fails and the field needs a click. */
export function focus([element]: Element[]): boolean {
  if (!(element instanceof HTMLElement)) return false;
  element.focus();
  return document.hasFocus() && element.matches(":focus");
}

/** Removes the focus from whichever field has it. */
export function blur(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** Selects all text in the focused field, which may not be the field that we focused. */
export function selectAll(): boolean {
  let field = document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
    return !field.readOnly && !/^(checkbox|radio|button|submit|reset|image|file)$/.test(field.type);
  }
  if (!(field instanceof HTMLElement && field.isContentEditable)) return false;
  getSelection()?.selectAllChildren(field);
  return true;
}

/**
 * Fires `change` even if the option is selected already. Otherwise one row could skip a request that other rows make.
 */
export function selectOption([element]: Element[], index: number): boolean {
  const option = element instanceof HTMLSelectElement ? element.options[index] : undefined;
  if (!(element instanceof HTMLSelectElement) || !option || option.matches(":disabled")) return false;
  element.focus();
  option.selected = true;
  for (const type of ["input", "change"])
    element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return true;
}
