export type Names = ReturnType<typeof createNames>;

/**
 * The roles, names, labels and texts of elements as Playwright's locators see them. Asking Playwright itself would
 * search the whole page once for each control. The answers are cached, so they are valid only until the page changes.
 */
export function createNames() {
  const FROM_CONTENT = /^(button|checkbox|link|menuitem\w*|option|radio|switch|tab|treeitem)$/;
  const INPUT_ROLES: Record<string, string> = {
    ...Object.fromEntries(["button", "submit", "reset", "image", "file"].map((type) => [type, "button"])),
    checkbox: "checkbox",
    radio: "radio",
    range: "slider",
    number: "spinbutton",
    search: "searchbox",
    hidden: "",
  };
  const TAG_ROLES: Record<string, string> = {
    button: "button",
    textarea: "textbox",
    dialog: "dialog",
    table: "table",
    nav: "navigation",
    main: "main",
  };

  const plain = (text: string | null | undefined) =>
    (text ?? "")
      .replace(/[\u200b\u00ad]/g, "")
      .replace(/\s+/g, " ")
      .trim();

  function memoized<Key, Value>(find: (key: Key) => Value): (key: Key) => Value {
    const known = new Map<Key, Value>();
    return (key) => {
      const value = known.get(key) ?? find(key);
      known.set(key, value);
      return value;
    };
  }

  const roots: (Document | ShadowRoot)[] = [document];
  const elements: Element[] = [];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      elements.push(element);
      if (element.shadowRoot) roots.push(element.shadowRoot);
    }
  }
  // Labels are indexed once, since an element's own `labels` property searches the whole page.
  const nativeLabels = new Map<Element | null, Element[]>();
  for (const label of elements.filter((one) => one instanceof HTMLLabelElement))
    nativeLabels.set(label.control, [...(nativeLabels.get(label.control) ?? []), label]);

  const parentOf = ({ parentElement, parentNode }: Element) =>
    parentNode instanceof ShadowRoot ? parentNode.host : parentElement;

  /** The nodes that are drawn inside an element. */
  function childrenOf(element: Element): Node[] {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length > 0 ? assigned : [...(element.shadowRoot ?? element).childNodes];
  }

  const isVisible: (element: Element) => boolean = memoized((element: Element) => {
    if (!element.checkVisibility({ visibilityProperty: true })) {
      const shows = (node: Node) =>
        node instanceof Element ? isVisible(node) : plain(node.nodeValue) !== "";
      const parent = parentOf(element);
      const isUnboxed = getComputedStyle(element).display === "contents" && parent && isVisible(parent);
      return Boolean(isUnboxed) && childrenOf(element).some(shows);
    }
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0;
  });

  const isAriaHidden: (element: Element) => boolean = memoized((element: Element) => {
    const parent = parentOf(element);
    return element.getAttribute("aria-hidden") === "true" || (parent !== null && isAriaHidden(parent));
  });

  const fullText: (node: Node) => string = memoized((node: Node) => {
    if (node instanceof Text) return node.data;
    if (/^(SCRIPT|NOSCRIPT|STYLE|HEAD)$/.test(node.nodeName)) return "";
    if (node instanceof HTMLInputElement && /^(submit|button|reset)$/.test(node.type)) return node.value;
    const shadow = node instanceof Element && node.shadowRoot ? fullText(node.shadowRoot) : "";
    return Array.from(node.childNodes, (child) => fullText(child)).join("") + shadow;
  });
  const textOf = (node: Node) => plain(fullText(node));

  function labellersOf(element: Element): Element[] {
    const ids = element.getAttribute("aria-labelledby");
    const root = ids && roots.find((one) => one === element.getRootNode());
    return root ? ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []) : [];
  }

  function labelsOf(element: Element): string[] {
    const labellers = labellersOf(element);
    if (labellers.length > 0) return labellers.map(textOf);
    const own = plain(element.getAttribute("aria-label"));
    return own ? [own] : (nativeLabels.get(element) ?? []).map(textOf);
  }

  function roleOf(element: Element): string {
    const [stated] = element.getAttribute("role")?.trim().split(/\s+/) ?? [];
    // The roles `none` and `presentation` are ignored on a focusable element.
    const isVoid = /^(none|presentation)$/.test(stated ?? "") && element.matches("a[href], button, input");
    if (stated && !isVoid) return stated;
    if (element instanceof HTMLInputElement)
      return element.list ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
    if (element instanceof HTMLSelectElement)
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (element.localName === "a") return element.hasAttribute("href") ? "link" : "";
    return TAG_ROLES[element.localName] ?? "";
  }

  /** What a style sheet adds to an element, such as a character of an icon font. */
  function styledText(element: Element, pseudo: string): string {
    const style = getComputedStyle(element, pseudo);
    const { content } = style;
    if (/^(none|normal|)$/.test(content) || style.display === "none" || style.visibility === "hidden")
      return "";
    const tokens: string[] = content.match(/"(?:[^"\\]|\\.)*"|[\w-]+\((?:"[^"]*"|[^)])*\)|\S+/g) ?? [];
    const spoken = tokens.slice(tokens.indexOf("/") + 1);
    if (!spoken.every((token) => token.startsWith('"'))) return "";
    const text = spoken
      .map((token) => token.slice(1, -1))
      .join("")
      .replace(/\\([\da-f]{1,6}) ?|\\(.)/gi, (_, code: string | undefined, character: string) =>
        code ? String.fromCodePoint(Number.parseInt(code, 16)) : character,
      );
    return style.display === "inline" ? text : ` ${text} `;
  }

  /** The standard "Accessible Name and Description Computation", as far as controls need it. */
  function spoken(element: Element, seen: Set<Element>, withHidden: boolean): string {
    if (seen.has(element) || element.matches("script, style, noscript, template")) return "";
    const isInner = seen.size > 0;
    seen.add(element);
    const { display, visibility } = getComputedStyle(element);
    if (!withHidden && (display === "none" || visibility !== "visible" || isAriaHidden(element))) return "";
    const attribute = (name: string) => plain(element.getAttribute(name));
    const join = (others: Element[]) =>
      others.map((other) => spoken(other, seen, withHidden || !other.checkVisibility())).join(" ");
    const referred = join(labellersOf(element));
    if (referred.trim()) return referred;
    if (isInner && element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
    // Playwright would put the field's value here, but that may be a password and is not a stable name anyway.
    if (isInner && roleOf(element) === "textbox") return "\0";
    if (attribute("aria-label")) return attribute("aria-label");
    if (element instanceof HTMLInputElement && /^(submit|reset|button)$/.test(element.type))
      return (
        plain(element.value) || ({ submit: "Submit", reset: "Reset" }[element.type] ?? attribute("title"))
      );
    const labels = nativeLabels.get(element);
    if (labels) return join(labels);
    if (element.matches("input[type=file]")) return "Choose File";
    if (element.matches("img:not([role=presentation], [role=none]), input[type=image]"))
      return attribute("alt") || attribute("title");
    if (element.matches("input, textarea, select")) return attribute("title") || attribute("placeholder");
    const title = element instanceof SVGElement && element.querySelector(":scope > title");
    if (title) return textOf(title);
    if (!isInner && !FROM_CONTENT.test(roleOf(element))) return attribute("title");

    const inside = childrenOf(element).map((node) => {
      if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
      const words = spoken(node, seen, withHidden);
      return getComputedStyle(node).display === "inline" && node.localName !== "br" ? words : ` ${words} `;
    });
    const content = styledText(element, "::before") + inside.join("") + styledText(element, "::after");
    return (isInner ? content : content.trim()) ? content : attribute("title");
  }
  const nameOf = memoized((element: Element) => plain(spoken(element, new Set(), false)));

  return {
    roots,
    elements,
    plain,
    memoized,
    parentOf,
    childrenOf,
    isVisible,
    isAriaHidden,
    textOf,
    labelsOf,
    roleOf,
    nameOf,
  };
}
