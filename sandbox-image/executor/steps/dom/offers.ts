declare global {
  interface Window {
    /** The texts that were visible before a dropdown was opened, by their elements. */
    deskhandBefore?: WeakMap<Element, string>;
    deskhandOffers?: Element[];
  }
}

/**
 * With `before`, notes what the page shows. Afterwards, returns the labels of the options that `field` has
 * brought up: the items that are new or are its own, or failing those any new text.
 */
export function findOffers([field]: Element[], before: boolean): string[] {
  const ITEM =
    "li, option, [role=option], [role^=menuitem], [role=treeitem], [role=radio], label:has([type=radio])";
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
  const items = visible.filter((one) => one.matches(ITEM) && (isNew(one) || isOwn(one)));
  const innermost = items.filter((one) => !one.querySelector(ITEM));
  window.deskhandOffers = items.length > 0 ? innermost : visible.filter((one) => isNew(one) && one !== field);
  // Not innerText, which CSS may have put into capitals.
  return window.deskhandOffers.map(({ textContent }) => textContent ?? "");
}

export function offerAt(index: number): Element | undefined {
  return window.deskhandOffers?.[index];
}

/** Scrolls the list of offers on by one view, since a long one may draw only what is in sight. False at its end. */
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
