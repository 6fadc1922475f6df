import { createHash } from "node:crypto";
import { OFFICE_RELATIONSHIPS } from "./package.js";
import type { Styles } from "./styles.js";
import type { Versions, Workbook } from "./workbook.js";
import { all, descendants, first, insert, localName, remove, writeXml, type XmlElement } from "./xml.js";

/** One XML part of a workbook, which the links and prefixes of its elements belong to. */
export interface Part {
  book: Workbook;
  path: string;
  root: XmlElement;
}

export function partAt(book: Workbook, path: string): Part {
  return { book, path, root: book.package.xml(path) };
}

/** What differs from one of Calc's saves to the next, or follows from the cells, though nobody has touched it. */
const INCIDENTAL_ELEMENTS =
  /^(numCache|strCache|multiLvlStrCache|axId|crossAx|id|xfrm|selection|colOff|rowOff)$/;
const INCIDENTAL_ATTRIBUTES = /^(id|priority|count|xr2:uid|topLeftCell|activePane|tabSelected|xmlns.*)$/;

/** What says where something is or which cells it reads, and so changes when cells move or a sheet is renamed. */
const REFERENCE_ELEMENTS = /^(f|formula[12]?|sqref|col|row)$/;
const REFERENCE_ATTRIBUTES = /^(ref|sqref|location|sheet)$/;

const isLink = (attribute: string) => attribute.startsWith("r:");

export interface Reference {
  /** The name of its element or attribute. */
  kind: string;
  text: string;
  set(text: string): void;
}

/** An element with all that it links to, taken apart into its references and a text for the rest. */
export interface Outline {
  shape: string;
  references: Reference[];
}

export function outlineOf(part: Part, root: XmlElement): Outline {
  const references: Reference[] = [];

  function linked({ book, path }: Part, id: string): string {
    const link = book.package.link(path, id);
    if (!link?.path) return link?.node.attributes.Target ?? "";
    if (!link.path.endsWith(".xml"))
      return createHash("sha256").update(book.package.bytes(link.path)).digest("hex");
    const target = partAt(book, link.path);
    return shapeOf(target, target.root);
  }

  function attributeOf(within: Part, { attributes }: XmlElement, name: string, value: string): string {
    if (isLink(name)) return linked(within, value);
    const look = name === "dxfId" && all(within.book.part("styles"), "dxfs", "dxf")[Number(value)];
    if (look) return writeXml(look).replace(/ numFmtId="\d+"/, "");
    if (!REFERENCE_ATTRIBUTES.test(name)) return value;
    references.push({ kind: name, text: value, set: (text) => Object.assign(attributes, { [name]: text }) });
    return "";
  }

  function shapeOf(within: Part, node: XmlElement): string {
    const name = localName(node);
    if (INCIDENTAL_ELEMENTS.test(name)) return "";
    const attributes = Object.entries(node.attributes)
      // The id of a page break is its place.
      .filter(([key]) => !INCIDENTAL_ATTRIBUTES.test(key) || name === "brk")
      .map(([key, value = ""]) => `${key}=${attributeOf(within, node, key, value)}`);
    const isReference = REFERENCE_ELEMENTS.test(name) && node.children.length === 0;
    if (isReference)
      references.push({ kind: name, text: node.text, set: (text) => Object.assign(node, { text }) });
    const children = node.children.map((child) => shapeOf(within, child));
    return `<${name} ${attributes.join(" ")}>${isReference ? "" : node.text}${children.join("")}</>`;
  }

  return { shape: shapeOf(part, root), references };
}

export function spellOutline({ shape, references }: Outline): string {
  return [shape, ...references.map(({ text }) => text)].join("\n");
}

/** Equal for two elements of Calc's that nobody has changed. */
export function fingerprint(part: Part, node: XmlElement | undefined): string {
  return node ? spellOutline(outlineOf(part, node)) : "";
}

/** A copy of an element that Calc has saved, with its links, formats and prefixes at home in the original's part. */
export function adopt(from: Part, node: XmlElement, to: Part, styles: Styles): XmlElement {
  const copy = structuredClone(node);
  const declare = (name: string) => {
    const declaration = `xmlns:${name.split(":")[0]}`;
    const uri = name.includes(":") && declarationsIn(from.root).get(declaration);
    if (uri && to.root.attributes[declaration] !== uri) copy.attributes[declaration] = uri;
  };
  for (const { name, attributes } of descendants(copy)) {
    // A choice names the prefixes that it needs in an attribute.
    for (const used of [name, ...Object.keys(attributes), `${attributes.Requires}:`]) declare(used);
    for (const [key, value] of Object.entries(attributes)) {
      const link = isLink(key) && from.book.package.link(from.path, value);
      if (link) attributes[key] = to.book.package.copyLink(to.path, from.book.package, link);
      if (key === "dxfId") attributes[key] = String(styles.copyDifferential(Number(value)));
    }
  }
  return copy;
}

const declarations = new WeakMap<XmlElement, Map<string, string | undefined>>();

function declarationsIn(root: XmlElement): Map<string, string | undefined> {
  const isDeclaration = ([name]: [string, unknown]) => name.startsWith("xmlns:");
  const find = () =>
    descendants(root).flatMap(({ attributes }) => Object.entries(attributes).filter(isDeclaration));
  const found = declarations.get(root) ?? new Map([["xmlns:r", OFFICE_RELATIONSHIPS], ...find()]);
  declarations.set(root, found);
  return found;
}

/** Removes an element, and the links that nothing else in its part uses. */
export function discard({ book, path, root }: Part, parent: XmlElement, node: XmlElement | undefined): void {
  const linksIn = (tree: XmlElement) =>
    descendants(tree).flatMap(({ attributes }) =>
      Object.keys(attributes)
        .filter(isLink)
        .map((key) => attributes[key]),
    );
  remove(parent, node);
  for (const id of node ? linksIn(node) : []) if (!linksIn(root).includes(id)) book.package.unlink(path, id);
}

/** Merges the child of this name, of which there is at most one. Of its attributes, only the changed are taken. */
export function mergeSetting(
  parts: Versions<Part>,
  parents: Versions<XmlElement | undefined>,
  name: string,
  order: string[],
  styles: Styles,
): void {
  const [own, base, saved] = [parents.original, parents.base, parents.saved].map((parent) =>
    first(parent, name),
  );
  if (!parents.original || fingerprint(parts.base, base) === fingerprint(parts.saved, saved)) return;
  const taken = saved && adopt(parts.saved, saved, parts.original, styles);
  if (own && base && saved && taken) {
    for (const key of Object.keys({ ...base.attributes, ...saved.attributes }))
      if (base.attributes[key] !== saved.attributes[key]) own.attributes[key] = taken.attributes[key];
    const inside = (part: Part, { children }: XmlElement) =>
      children.map((child) => fingerprint(part, child)).join("");
    if (inside(parts.base, base) !== inside(parts.saved, saved)) own.children = taken.children;
    own.text = taken.text;
    return;
  }
  discard(parts.original, parents.original, own);
  if (taken) insert(parents.original, taken, order);
}
