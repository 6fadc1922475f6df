import { adopt, discard, type Outline, outlineOf, type Part, type Reference, spellOutline } from "./parts.js";
import { overlaps, parseRanges, type Range } from "./references.js";
import type { Styles } from "./styles.js";
import type { Versions } from "./workbook.js";
import { all, descendants, insert, localName, remove, type XmlElement } from "./xml.js";

/** A kind of thing of which a sheet may have many, such as validations. */
export interface List {
  /** What a message calls one of them. */
  noun: string;
  /** Where they are below the part's root. The last name is their own. */
  paths: string[][];
  /** The order of the root's children. */
  order: string[];
}

interface Item extends Outline {
  node: XmlElement;
  /** From the part's root down to its parent. */
  ancestors: XmlElement[];
  /** By these two, an item of the original is known among those that Calc has made of it. */
  ranges: Range[];
  name: string | undefined;
}

function itemsOf(part: Part, { paths }: List): Item[] {
  const below = (ancestors: XmlElement[], [name = "", ...rest]: string[]): Item[] =>
    all(ancestors.at(-1), name).flatMap((node) =>
      rest.length > 0 ? below([...ancestors, node], rest) : [itemOf(part, node, ancestors)],
    );
  return paths.flatMap((path) => below([part.root], path));
}

function itemOf(part: Part, node: XmlElement, ancestors: XmlElement[]): Item {
  const outline = outlineOf(part, node);
  const texts = (...kinds: string[]) =>
    outline.references.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text);
  // A drawing is anchored at a row and a column, which count from 0.
  const [top, left] = [Number(texts("row")[0]) + 1, Number(texts("col")[0]) + 1];
  const ranges =
    top > 0 ? [{ top, left, bottom: top, right: left }] : texts("ref", "sqref").flatMap(parseRanges);
  const name = descendants(node).find((each) => localName(each) === "cNvPr")?.attributes.name;
  return { ...outline, node, ancestors, ranges, name };
}

function correspond(one: Item, other: Item): boolean {
  if (one.name && one.name === other.name) return true;
  return one.ranges.some((range) => other.ranges.some((each) => overlaps(range, each)));
}

/** Pairs each item of the base with the saved one that is the same, or else with one that differs only in references. */
export function pairUp<T extends Outline>(base: T[], saved: T[]): Map<T, T> {
  const pairs = new Map<T, T>();
  const free = new Set(saved);
  for (const keyOf of [spellOutline, ({ shape }: Outline) => shape]) {
    const waiting = new Map<string, T[]>();
    for (const item of free) waiting.set(keyOf(item), [...(waiting.get(keyOf(item)) ?? []), item]);
    for (const item of base.filter((each) => !pairs.has(each))) {
      const partner = waiting.get(keyOf(item))?.shift();
      if (partner && free.delete(partner)) pairs.set(item, partner);
    }
  }
  return pairs;
}

/** Makes in the original's references the changes that Calc has made in its own. False where they do not match. */
export function followReferences({ original, base, saved }: Versions<Reference[]>): boolean {
  const isAnchor = ({ kind }: Reference) => kind === "row" || kind === "col";
  const keyOf = (each: Reference) => (isAnchor(each) ? each.kind : each.text.replace(/[$'()]/g, ""));
  const free = new Set(original);
  const changes: (() => void)[] = [];
  for (const [index, before] of base.entries()) {
    const own = [...free].find((each) => keyOf(each) === keyOf(before));
    const text = saved[index]?.text ?? "";
    if (own) free.delete(own);
    // When cells move, Calc turns a series' name that is plain text into a reference to some cell.
    if (text === before.text || (!own && before.text.startsWith('"'))) continue;
    if (!own) return false;
    changes.push(() =>
      own.set(
        isAnchor(own) ? String(Math.max(0, Number(own.text) + Number(text) - Number(before.text))) : text,
      ),
    );
  }
  for (const change of changes) change();
  return true;
}

/**
 * An item that the task has left alone stays as the original has it, and follows its cells. One that it has changed
 * or added is taken as Calc has saved it. Returns those of the original that Calc does not know, in words.
 */
export function mergeList(parts: Versions<Part>, list: List, styles: Styles): string[] {
  const [original, base, saved] = [
    itemsOf(parts.original, list),
    itemsOf(parts.base, list),
    itemsOf(parts.saved, list),
  ];
  const pairs = pairUp(base, saved);
  const paired = new Set(pairs.values());
  const added = new Set(saved.filter((item) => !paired.has(item)));
  const pending = new Set(
    base.filter((item) => spellOutline(item) !== spellOutline(pairs.get(item) ?? NOTHING)),
  );

  for (const start of pending) {
    // Calc may join or split items, so all that overlap are kept or replaced together.
    const [theirs, own] = [new Set([start]), new Set<Item>()];
    for (const item of theirs) {
      pending.delete(item);
      for (const each of original.filter((other) => !own.has(other) && correspond(item, other))) {
        own.add(each);
        for (const other of base) if (correspond(each, other)) theirs.add(other);
      }
    }
    const partners = [...theirs].flatMap((item) => pairs.get(item) ?? []);
    const references = (items: Iterable<Item>) => [...items].flatMap((item) => item.references);
    const versions = { original: references(own), base: references(theirs), saved: references(partners) };
    if (partners.length === theirs.size && followReferences(versions)) continue;
    for (const item of own) drop(parts.original, item);
    for (const item of partners) added.add(item);
  }

  for (const { node, ancestors } of saved.filter((item) => added.has(item))) {
    const parent = ancestors.slice(1).reduce((within, model) => {
      const isSame = ({ name, attributes }: XmlElement) =>
        name === model.name && attributes.uri === model.attributes.uri;
      const empty = () => adopt(parts.saved, { ...model, children: [] }, parts.original, styles);
      return within.children.find(isSame) ?? insert(within, empty(), list.order);
    }, parts.original.root);
    insert(parent, adopt(parts.saved, node, parts.original, styles), list.order);
    recount(parent);
  }

  const unknown = original.filter((item) => !base.some((other) => correspond(item, other)));
  return unknown.map(({ name, references }) => {
    const place = name ?? references.find(({ kind }) => kind.endsWith("ref"))?.text;
    return `the ${list.noun}${place ? ` "${place}"` : ""}`;
  });
}

const NOTHING: Outline = { shape: "", references: [] };

/** Excel takes a list without items for damage. */
function drop(part: Part, { node, ancestors }: Item): void {
  let child = node;
  for (const parent of ancestors.toReversed()) {
    if (child === node) discard(part, parent, node);
    else if (child.children.length === 0) remove(parent, child);
    recount(parent);
    child = parent;
  }
}

function recount({ attributes, children }: XmlElement): void {
  if (attributes.count !== undefined) attributes.count = String(children.length);
}
