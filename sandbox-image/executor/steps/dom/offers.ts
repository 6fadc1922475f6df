declare global {
  interface Window {
    /** The texts that were visible before a dropdown was opened, by their elements. */
    deskhandBefore?: WeakMap<Element, string>;
    deskhandOffers?: Element[];
  }
}

/**
 * With `before`, records what the page shows. Without it, returns the labels of the options that `field` has opened:
 * the list items that belong to it or are new beside it, or failing those any new line of text beside it.
 */
export function findOffers([field]: Element[], before: boolean): string[] {
  const OPTION = "option, [role=option], [role^=menuitem], [role=treeitem], [role=radio]";
  const ITEM = `${OPTION}, li, label:has([type=radio]), [type=radio] + label`;
  const LIVE_REGION =
    "[role=status], [role=alert], [role=log], [role=timer], [role=marquee], [aria-live]:not([aria-live=off])";
  /** Room for a margin and a search box between a field and its list. */
  const GAP_PX = 80;
  const allIn = (root: ParentNode): Element[] =>
    [...root.querySelectorAll("*")].flatMap((one) =>
      one.shadowRoot ? [one, ...allIn(one.shadowRoot)] : one,
    );
  const hasOwnText = ({ childNodes }: Element) =>
    [...childNodes].some((node) => node instanceof Text && node.data.trim() !== "");
  const visible = allIn(document).filter(
    (one) => (one.matches(ITEM) || hasOwnText(one)) && one.checkVisibility({ visibilityProperty: true }),
  );
  if (before) {
    window.deskhandBefore = new WeakMap(visible.map((one) => [one, one.textContent ?? ""]));
    return [];
  }

  const owned = `${field?.getAttribute("aria-controls")} ${field?.getAttribute("aria-owns")}`.split(" ");
  const isOwn = (one: Element) =>
    field?.contains(one) || owned.some((id) => id !== "" && one.closest(`#${CSS.escape(id)}`));
  const isNew = (one: Element) => window.deskhandBefore?.get(one) !== (one.textContent ?? "");
  const isInLiveRegion = (one: Element) => one.closest(LIVE_REGION)?.contains(field ?? null) === false;

  /** The elements that adjoin the field, directly or through each other. That excludes a toast or a clock elsewhere. */
  function beside(elements: Element[]): Element[] {
    if (!field) return [];
    // A dropdown's own input may be much narrower than its box.
    const { left, right } = (
      field.parentElement?.children.length === 1 ? field.parentElement : field
    ).getBoundingClientRect();
    let { top, bottom } = field.getBoundingClientRect();
    const away = (box: DOMRect) => Math.max(box.top - bottom, top - box.bottom);
    const near = new Set<Element>();
    const boxes = elements
      .filter((one) => !isInLiveRegion(one))
      .map((one) => ({ one, box: one.getBoundingClientRect() }));
    for (const { one, box } of boxes.toSorted((a, b) => away(a.box) - away(b.box))) {
      if (away(box) > GAP_PX || box.left > right + GAP_PX || box.right < left - GAP_PX) continue;
      [top, bottom] = [Math.min(top, box.top), Math.max(bottom, box.bottom)];
      near.add(one);
    }
    return elements.filter((one) => near.has(one));
  }

  /** The whole line that a text is part of, so that `Create <b>X</b>` does not offer X. */
  function lineOf(one: Element): Element {
    const parent = one.parentElement;
    if (!parent || parent.contains(field ?? null)) return one;
    const { display, flexDirection, flexWrap } = getComputedStyle(parent);
    const isRow = display.endsWith("flex") && flexDirection === "row" && flexWrap === "nowrap";
    return isRow || getComputedStyle(one).display === "inline" ? lineOf(parent) : one;
  }

  const items = visible.filter(
    (one) => one.matches(ITEM) && (isNew(one) || isOwn(one)) && !one.querySelector(ITEM),
  );
  const near = new Set(beside(items));
  const offers = items.filter((one) => isOwn(one) || one.matches(OPTION) || near.has(one));
  const lines = () => new Set(visible.filter((one) => isNew(one) && one !== field).map(lineOf));
  window.deskhandOffers = offers.length > 0 ? offers : beside([...lines()]);
  // We use textContent, since CSS may have changed the case of innerText.
  return window.deskhandOffers.map(({ textContent }) => textContent ?? "");
}

export function offerAt(index: number): Element | undefined {
  return window.deskhandOffers?.[index];
}

/**
 * Scrolls the list of options by one page, since a long one may render only what is in view. Returns false at its end.
 */
export function scrollOffers(): boolean {
  let list = window.deskhandOffers?.at(-1)?.parentElement;
  const scrolls = (one: Element) =>
    one.scrollHeight > one.clientHeight && /auto|scroll/.test(getComputedStyle(one).overflowY);
  while (list && !scrolls(list)) list = list.parentElement;
  if (!list) return false;
  const { scrollTop } = list;
  list.scrollTop += list.clientHeight * 0.8;
  return list.scrollTop !== scrollTop;
}
