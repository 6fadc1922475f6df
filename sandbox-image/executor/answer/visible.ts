import { z } from "zod";

/** A visible element with something to read in it. */
export interface Element {
  /** Where a role or a style makes it part of a table or a list, this is the tag of that part. */
  tag: string;
  /** Its first class. Later ones more often tell its state than its kind. */
  kind?: string | undefined;
  /** It flows within a line of text. */
  inline?: boolean | undefined;
  /** A `field` can be edited, `controls` steer the page, and `saves` is a form that is sent by POST. */
  use?: "field" | "controls" | "saves" | undefined;
  children: (Element | string)[];
}

const Element: z.ZodType<Element> = z.object({
  tag: z.string(),
  kind: z.string().optional(),
  inline: z.boolean().optional(),
  use: z.enum(["field", "controls", "saves"]).optional(),
  children: z.array(z.union([z.string(), z.lazy(() => Element)])),
});

export const Visible = z.object({
  root: Element,
  searches: z.array(z.string()),
  asksForPassword: z.boolean(),
});

/**
 * Runs in the laid-out page and gives `Visible` as JSON. Text keeps its spaces and its case, so that the guard still
 * recognises a secret in it.
 */
export const READ_VISIBLE = String.raw`(() => {
  const UNREAD = /^(head|script|style|noscript|template|iframe|object|video|audio|canvas|title|desc|datalist)$/;
  const NO_TEXT = /^(hidden|checkbox|radio|submit|reset|button|image|file|range|color)$/;
  const CONTROLS = "nav, search, button, [role=navigation], [role=search], [role=menu], [role=tablist], [role=toolbar]";
  const BY_ROLE = { table: "table", grid: "table", row: "tr", columnheader: "th", listitem: "li", article: "article" };
  const query = new Set(new URLSearchParams(location.search).values());
  const searches = [];
  let asksForPassword = false;

  const isHidden = (element, style) => {
    if (style.display === "none" || style.contentVisibility === "hidden") return true;
    // A fade-in never starts in a tab that is not drawn.
    if (style.opacity === "0" && style.animationName === "none") return true;
    const clips = style.overflow !== "visible";
    const placed = style.position === "absolute" || style.position === "fixed";
    if ((!clips && !placed) || style.display === "contents") return false;
    const { width, height, right, bottom } = element.getBoundingClientRect();
    if (clips && (width <= 1 || height <= 1)) return true;
    return placed && (right < 0 || bottom < 0 || style.clip === "rect(0px, 0px, 0px, 0px)");
  };
  const saves = (form) => form?.getAttribute("method")?.toLowerCase() === "post";
  const isUnchosen = (element) =>
    (element.localName === "label" && /^(checkbox|radio)$/.test(element.control?.type) && !element.control.checked) ||
    (element.getAttribute("role") === "option" && element.ariaSelected !== "true");
  const isAlone = (field) =>
    [...field.form.querySelectorAll("input, select, textarea")].every((other) => other === field || NO_TEXT.test(other.type));
  const isSearch = (field) =>
    field.type === "search" ||
    field.closest("search, [role=search], [role=searchbox]") ||
    (query.has(field.value) && (!saves(field.form) || isAlone(field)));

  const readField = (field) => {
    if (field.type === "password") asksForPassword = true;
    if (field.type === "password" || NO_TEXT.test(field.type)) return undefined;
    const texts = field.localName === "select" ? [...field.selectedOptions].map(({ label }) => label) : [field.value];
    const fixed = field.readOnly || field.disabled;
    if (!fixed && isSearch(field)) return void searches.push(...texts);
    const filters = /filter|search/i.test([field.name, field.id, field.className, field.ariaLabel].join());
    const children = texts.map((text) => ({ tag: "option", children: [text] }));
    return { tag: field.localName, use: filters ? "controls" : fixed ? undefined : "field", children };
  };

  const childrenOf = (element) => {
    if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
    return element.assignedNodes?.({ flatten: true }) ?? (element.shadowRoot ?? element).childNodes;
  };

  const read = (element) => {
    const name = element.localName;
    const style = getComputedStyle(element);
    if (UNREAD.test(name) || isHidden(element, style) || isUnchosen(element)) return undefined;
    const shown = style.visibility === "visible";
    if (/^(input|select|textarea)$/.test(name)) return shown ? readField(element) : undefined;
    const children = [];
    for (const node of childrenOf(element)) {
      if (node.nodeType === Node.ELEMENT_NODE) {
        const child = read(node);
        if (child) children.push(child);
      } else if (node.nodeType === Node.TEXT_NODE && shown && style.fontSize !== "0px") {
        const lines = name === "pre" ? node.data.split("\n") : [node.data];
        for (const [index, line] of lines.entries()) children.push(...(index > 0 ? [{ tag: "br", children: [] }] : []), line);
      }
    }
    // An empty cell keeps the others in their columns.
    if (children.length === 0 && !/^(br|hr|td|th)$/.test(name)) return undefined;
    const isSetOff = () => parseFloat(style.marginLeft) > 0 || parseFloat(style.marginRight) > 0;
    return {
      tag: BY_ROLE[element.getAttribute("role")] ?? (style.display === "table-row" ? "tr" : name),
      kind: element.classList[0],
      inline: (style.display === "inline" && name !== "br" && !isSetOff()) || undefined,
      use: element.matches(CONTROLS) ? "controls" : name === "form" && saves(element) ? "saves" : undefined,
      children,
    };
  };

  // Against framing or flicker, some pages hide all until a script has run.
  for (const whole of [document.documentElement, document.body]) {
    if (!whole) continue;
    const { display, visibility, opacity } = getComputedStyle(whole);
    if (display === "none" || visibility !== "visible" || opacity === "0")
      whole.style.cssText += ";display: block !important; visibility: visible !important; opacity: 1 !important";
  }
  const children = [...(document.body?.childNodes ?? [])].flatMap((node) =>
    node.nodeType === Node.TEXT_NODE ? node.data : (node.nodeType === Node.ELEMENT_NODE && read(node)) || []);
  // The tab keeps the page until the next check, and a long list takes much memory.
  document.documentElement.remove();
  return JSON.stringify({ root: { tag: "body", children }, searches, asksForPassword });
})()`;
