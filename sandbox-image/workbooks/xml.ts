import { SaxesParser } from "saxes";

export type Attributes = Record<string, string | undefined>;

/** No element of a workbook has both children and text that matters. */
export interface XmlElement {
  name: string;
  attributes: Attributes;
  children: XmlElement[];
  text: string;
}

export function element(name: string, attributes: Attributes = {}, children: XmlElement[] = []): XmlElement {
  return { name, attributes, children, text: "" };
}

const SPREADSHEET = /^http:\/\/schemas\.openxmlformats\.org\/spreadsheetml\/2006\/main$/;

/** `takeRow` gets a sheet's rows in place of the tree, which would need many times the memory for them. */
export function parseXml(xml: string, takeRow?: (row: XmlElement) => void): XmlElement {
  const parser = new SaxesParser({ xmlns: false, position: false });
  const document = element("");
  const open = [document];
  let current = document;
  let prefix: string | undefined;
  parser.on("opentag", ({ name, attributes }) => {
    // Some programs give the main namespace a prefix. Without it, their elements are named as everyone else's.
    const own = current === document && name.split(":")[0];
    if (own && SPREADSHEET.test(attributes[`xmlns:${own}`] ?? "")) {
      prefix = `${own}:`;
      attributes.xmlns = attributes[`xmlns:${own}`] ?? "";
    }
    current = element(prefix && name.startsWith(prefix) ? name.slice(prefix.length) : name, attributes);
    open.push(current);
  });
  const append = (text: string) => {
    current.text += text;
  };
  parser.on("text", append);
  parser.on("cdata", append);
  parser.on("closetag", () => {
    const closed = current;
    open.pop();
    current = open.at(-1) ?? document;
    if (closed.children.length > 0) closed.text = "";
    if (takeRow && current.name === "sheetData") takeRow(closed);
    else current.children.push(closed);
  });
  parser.write(xml).close();
  return document.children[0] ?? document;
}

const escaped = (text: string, pattern: RegExp) =>
  text.replace(pattern, (found) => ENTITIES[found] ?? `&#${found.charCodeAt(0)};`);
const ENTITIES: Attributes = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** `inner` can give an element's content ready-made. */
export function writeXml(node: XmlElement, inner?: (node: XmlElement) => string | undefined): string {
  const { name, attributes, children, text } = node;
  let tag = name;
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined) tag += ` ${key}="${escaped(value, /[&<>"\t\r\n]/g)}"`;
  const content =
    inner?.(node) ?? escaped(text, /[&<>\r]/g) + children.map((each) => writeXml(each, inner)).join("");
  return content ? `<${tag}>${content}</${name}>` : `<${tag}/>`;
}

export function localName({ name }: XmlElement): string {
  return name.slice(name.indexOf(":") + 1);
}

/** The elements at the end of a path of names, which are written without their prefixes. */
export function all(root: XmlElement | undefined, ...path: string[]): XmlElement[] {
  return path.reduce(
    (found, name) => found.flatMap(({ children }) => children.filter((each) => localName(each) === name)),
    root ? [root] : [],
  );
}

export function first(root: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return all(root, ...path)[0];
}

/** An element and all that is inside it, in the order of the document. */
export function descendants(root: XmlElement): XmlElement[] {
  return [root, ...root.children.flatMap(descendants)];
}

/** Adds a child after the last one that may precede it. `order` is that of the schema, on which Excel insists. */
export function insert(parent: XmlElement, child: XmlElement, order: string[]): XmlElement {
  const rank = order.indexOf(localName(child));
  const at = parent.children.findIndex((each) => rank >= 0 && order.indexOf(localName(each)) > rank);
  parent.children.splice(at < 0 ? parent.children.length : at, 0, child);
  return child;
}

export function ensure(parent: XmlElement, name: string, order: string[]): XmlElement {
  return first(parent, name) ?? insert(parent, element(name), order);
}

export function remove(parent: XmlElement, child: XmlElement | undefined): void {
  parent.children = parent.children.filter((each) => each !== child);
}

export function isTrue(attribute: string | undefined): boolean {
  return attribute === "1" || attribute === "true";
}
