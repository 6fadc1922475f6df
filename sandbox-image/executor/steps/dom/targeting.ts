import type { Target } from "../../../../task/routine.js";
import type { Finder } from "./finder.js";
import type { Names } from "./names.js";

/** Generates targets for elements, beginning with those that are most likely to work for other rows too. */
export function createTargeting(names: Names, { all, ancestorsOf, holdersOf }: Finder) {
  const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
  const FIELD =
    "select, textarea, output, [contenteditable], input:not([type=submit], [type=button], [type=reset], [type=image])";
  const TITLE = "h1, h2, h3, h4, h5, h6, legend, caption, label, th, summary, [role=heading]";
  const LANDMARK = /^(dialog|alertdialog|navigation|main|menu|tablist|toolbar|tabpanel|search)$/;
  const STATE =
    /(^|[-_])(active|selected|current|open|focus\w*|hover|odd|even|sort\w*|in|show|disabled)($|[-_])/;
  /** A longer name is a piece of content, and costs more tokens than a selector. */
  const MAX_CHARACTERS = 100;
  const ANCHORS_PER_LEVEL = 4;

  /** An id or a class with digits is not stable, since frameworks number or hash them. */
  const isStable = (word: string) => /^[a-z][a-z_-]{0,40}$/i.test(word) && !/^(css|sc|jsx)-/.test(word);
  /**
   * Texts with template braces or icon-font characters are unusable. A routine would read the first as a template, and
   * nobody can read the second.
   */
  const isUsable = (words: string) =>
    words !== "" && words.length <= MAX_CHARACTERS && !/\{[{%]|[\p{Co}\p{Cc}]/u.test(words);

  function selectorsOf(element: Element): string[] {
    const tag = CSS.escape(element.localName);
    const by = (name: string) => {
      const value = element.getAttribute(name) ?? "";
      if (!isUsable(value) || /['\\]|-\d+$/.test(value)) return [];
      return [`[${name}=${isStable(value) ? value : `'${value}'`}]`];
    };
    const classes = [...element.classList].filter((name) => isStable(name) && !STATE.test(name)).slice(0, 4);
    const values = element.matches("[type=radio], [type=checkbox], button") ? by("value") : [];
    return [
      ...by("name").flatMap((name) => [tag + name, ...values.map((value) => tag + name + value)]),
      ...(isStable(element.id) ? [`#${element.id}`] : []),
      ...["placeholder", "data-testid", "title", "alt"].flatMap(by).map((part) => tag + part),
      ...classes.map((name) => `${tag}.${name}`),
      ...(classes.length > 1 ? [`${tag}.${classes.join(".")}`] : []),
      ...(element.localName === "input" ? by("type") : by("href")).map((part) => tag + part),
    ];
  }

  /** The ways to name an element by what a person sees of it. */
  function wordsFor(element: Element): Target[] {
    const [role, name] = [names.roleOf(element), names.nameOf(element)];
    const labels = names.labelsOf(element).filter(isUsable);
    const byLabel = labels.map((label) => ({ label }));
    const byRole = role && isUsable(name) ? [{ role, name }] : [];
    // The text of a label includes all the options of a select inside it.
    const isWrapped = element.matches("label select, label textarea") && !element.ariaLabel;
    if (element.matches(FIELD) || role.endsWith("box"))
      return isWrapped
        ? byRole
        : [...byLabel, ...(labels.length > 0 || element.closest("label") ? byRole : [])];
    const text = element.matches(TABLE) ? "" : names.textOf(element);
    return [...byRole, ...byLabel, ...(isUsable(text) ? [{ text }] : [])];
  }

  function* scopesAround(element: Element): Generator<Target> {
    for (const holder of ancestorsOf(element).slice(1, -2)) {
      const role = names.roleOf(holder);
      const ways = [
        ...(LANDMARK.test(role) ? [{ role }] : []),
        ...selectorsOf(holder).map((css) => ({ css })),
      ];
      const way = ways.find((one) => all(one).length === 1 && all(one)[0] === holder);
      if (way) yield way;
    }
  }

  /** The first texts in each ancestor that contains the element but none of its lookalikes. */
  function anchorsAround(element: Element, lookalikes: Element[]): Element[] {
    const anchors = new Set<Element>();
    for (const holder of ancestorsOf(element).slice(1)) {
      if (holdersOf(lookalikes).get(holder)?.length !== 1) break;
      const texts = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
      for (
        let [found, tried] = [0, 0];
        found < ANCHORS_PER_LEVEL && tried < 200 && texts.nextNode();
        tried++
      ) {
        const { parentElement: anchor, nodeValue } = texts.currentNode;
        if (!anchor || !/[\p{L}\d]/u.test(nodeValue ?? "") || anchor.contains(element)) continue;
        if (element.contains(anchor) || !names.isVisible(anchor) || !isUsable(names.textOf(anchor))) continue;
        anchors.add(anchor);
        found++;
      }
    }
    return [...anchors];
  }

  function* narrowed(element: Element, way: Target, hidden: boolean): Generator<Target> {
    const lookalikes = all(way, hidden);
    if (!lookalikes.includes(element)) return;
    const anchors = anchorsAround(element, lookalikes);
    const near = (anchor: Element) => ({ ...way, near: names.textOf(anchor) });
    // A text with digits is likely to be a count or a record's number.
    const isStableText = (anchor: Element) => !/\d/.test(names.textOf(anchor));
    const cell = element.closest("td, [role$=cell]");
    const namesRow = (anchor: Element) => cell?.parentElement?.contains(anchor) && !cell.contains(anchor);
    const dialog = { role: "dialog" };
    if (element.closest("dialog, [role=dialog]") && all(dialog).length === 1)
      yield { ...way, within: dialog };
    yield* anchors.filter((anchor) => anchor.closest(TITLE) && isStableText(anchor)).map(near);
    const isTable = element.matches(TABLE);
    if (!isTable) yield* anchors.filter(namesRow).map(near);
    for (const within of scopesAround(element)) yield { ...way, within };
    // Any other text near a table may differ from one row's page to the next, unlike its own headings.
    const headings = isTable ? [...element.querySelectorAll("th, [role=columnheader]")].slice(0, 10) : [];
    yield* headings.filter((heading) => isUsable(names.textOf(heading))).map(near);
    if (!isTable) yield* [...anchors.filter(isStableText), ...anchors].map(near);
  }

  /** The last resort: a path of positions among siblings, starting from as near an ancestor as possible. */
  function* placesOf(element: Element): Generator<Target> {
    let css = "";
    for (let at: Element | null = element; at; at = at.parentElement) {
      const { localName, parentNode } = at;
      const lookalikes = [...(parentNode?.children ?? [])].filter((one) => one.localName === localName);
      const place = lookalikes.length > 1 ? `:nth-of-type(${lookalikes.indexOf(at) + 1})` : "";
      if (css) yield* selectorsOf(at).map((selector) => ({ css: `${selector} > ${css}` }));
      css = CSS.escape(localName) + place + (css && ` > ${css}`);
      if (parentNode instanceof ShadowRoot) {
        for (const within of targetsFor(parentNode.host)) yield { css, within };
      }
    }
    yield { css };
  }

  function* candidatesFor(element: Element, hidden: boolean): Generator<Target> {
    const words = wordsFor(element);
    const selectors = selectorsOf(element).map((css) => ({ css }));
    const tag = {
      css:
        element.matches("table, [role]") && element.role
          ? `[role=${CSS.escape(element.role)}]`
          : CSS.escape(element.localName),
    };
    if (element.matches(TABLE)) yield* selectors;

    for (const way of words) {
      yield way;
      yield* narrowed(element, way, hidden);
    }
    yield* selectors;
    if (element.matches(`${TABLE}, iframe`)) yield tag;
    for (const way of [...selectors.slice(0, 2), tag]) yield* narrowed(element, way, hidden);
    yield* placesOf(element);
  }

  /** Targets that match the element and nothing else in this frame, the best first. */
  function* targetsFor(element: Element): Generator<Target> {
    const hidden = !names.isVisible(element);
    for (const target of candidatesFor(element, hidden)) {
      const [match, second] = all(target, hidden);
      if (!match || second) continue;
      // A text target matches the innermost element that has the text. Clicking that has the same effect.
      if (match === element || (target.text !== undefined && element.contains(match))) yield target;
    }
  }

  /** Targets for a piece of text that do not depend on what it says: by its id, or by the caption before it. */
  function valueTargetsFor(element: Element, caption: string | undefined): Target[] {
    const selectors = [...selectorsOf(element), CSS.escape(element.localName)];
    return [
      ...(isStable(element.id) ? [{ css: `#${element.id}` }] : []),
      ...(caption && isUsable(caption) ? selectors.map((css) => ({ css, near: caption })) : []),
    ].filter((target) => all(target).length === 1 && all(target)[0] === element);
  }

  return { targetsFor, valueTargetsFor, isStable };
}
