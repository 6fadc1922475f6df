import type { Target } from "../../../../task/routine.js";
import type { Names } from "./names.js";

export type Finder = ReturnType<typeof createFinder>;

/** Finds what `StepPage.all` would find in this frame. It builds indexes, so that thousands of targets can be tried. */
export function createFinder(names: Names) {
  const { elements, roots, memoized, parentOf, isVisible, textOf } = names;

  function indexBy(keysOf: (element: Element) => string[], among = elements): Map<string, Element[]> {
    const index = new Map<string, Element[]>();
    for (const element of among) {
      for (const key of new Set(keysOf(element))) {
        if (!index.get(key)?.push(element)) index.set(key, [element]);
      }
    }
    return index;
  }
  const byLabel = indexBy(names.labelsOf);
  const byRole = indexBy((element) => [names.roleOf(element)]);
  const withRole = (role: string) =>
    (byRole.get(role) ?? []).filter((one) => !names.isAriaHidden(one) && isVisible(one));
  const byName = memoized((role: string) => indexBy((one) => [names.nameOf(one)], withRole(role)));
  let byText: Map<string, Element[]> | undefined;

  /** Only the innermost element that has a text matches it. */
  function withText(text: string): Element[] {
    byText ??= indexBy((element) => [textOf(element)]);
    const found = byText.get(text) ?? [];
    const outer = new Set(found.map(parentOf));
    return found.filter((one) => !outer.has(one) && !(one.shadowRoot && textOf(one.shadowRoot) === text));
  }

  function matching({ role, name, label, text, css }: Target): Element[] {
    if (label !== undefined) return byLabel.get(label) ?? [];
    if (text !== undefined) return withText(text);
    if (css !== undefined) return roots.flatMap((root) => [...root.querySelectorAll(css)]);
    return name === undefined ? withRole(role ?? "") : (byName(role ?? "").get(name) ?? []);
  }

  function ancestorsOf(element: Element): Element[] {
    const chain = [];
    for (let at: Element | null = element; at; at = parentOf(at)) chain.push(at);
    return chain;
  }

  const known = new Map<string, Element[]>();
  /** Maps each element to the matches that it is or contains. */
  const holdersOf = memoized((matches: Element[]) => {
    const holders = new Map<Element, Element[]>();
    for (const match of matches) {
      for (const holder of ancestorsOf(match)) {
        if (!holders.get(holder)?.push(match)) holders.set(holder, [match]);
      }
    }
    return holders;
  });

  function search({ near, within, ...own }: Target, hidden: boolean): Element[] {
    if (near !== undefined) {
      const holders = holdersOf(all({ ...own, within }, hidden));
      const chains = all({ text: near }).map(ancestorsOf);
      const levels = chains.map((chain) => chain.findIndex((one) => holders.has(one)));
      const least = levels.reduce((a, b) => Math.min(a, b), Infinity);
      const nearest = new Set(chains.flatMap((chain, at) => (levels[at] === least && chain[least]) || []));
      return [...nearest].flatMap((holder) => holders.get(holder) ?? []);
    }
    if (!within) return hidden ? matching(own) : matching(own).filter((one) => isVisible(one));
    const holders = holdersOf(all(own, hidden));
    return all(within).flatMap((scope) => (holders.get(scope) ?? []).filter((one) => one !== scope));
  }

  function all(target: Target, hidden = false): Element[] {
    const key = JSON.stringify([target, hidden]);
    const found = known.get(key) ?? search(target, hidden);
    known.set(key, found);
    return found;
  }

  return { all, ancestorsOf, holdersOf };
}
