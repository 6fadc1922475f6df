import type { Names } from "./names.js";

/** The dialog that covers the page, followed by any lists that its fields have dropped down outside it. */
export function findModal({ elements, isVisible }: Names): Element[] {
  const shown = (selector: string) => elements.filter((one) => one.matches(selector) && isVisible(one));

  function isOnTop(element: Element): boolean {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const root = element.getRootNode();
    const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
    const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
    return element.contains((root instanceof ShadowRoot ? root : document).elementFromPoint(x, y));
  }

  /** Many dialogs do not declare that they are modal, but sit on a backdrop that covers the whole viewport. */
  function hasBackdrop(dialog: Element): boolean {
    const backdrop = document.elementFromPoint(2, 2);
    if (!backdrop || backdrop !== document.elementFromPoint(innerWidth - 30, innerHeight - 30)) return false;
    const isOwn = backdrop.contains(dialog) || dialog.contains(backdrop) || backdrop.childElementCount === 0;
    return isOwn && getComputedStyle(backdrop).position === "fixed";
  }

  const modals = shown("dialog, [role=dialog], [role=alertdialog], [aria-modal=true]").filter(
    (one) => one.matches(":modal, [aria-modal=true]") || hasBackdrop(one),
  );
  const modal = modals.findLast(isOnTop) ?? modals.findLast((one) => one.matches(":modal"));
  if (!modal) return [];
  const lists = shown("[role=listbox], [role=menu]").filter((one) => !modal.contains(one) && isOnTop(one));
  return [modal, ...lists];
}
