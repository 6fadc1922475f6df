import { posix } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { all, element, parseXml, writeXml, type XmlElement } from "./xml.js";

const TYPES = "[Content_Types].xml";
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships";
const STRICT = "http://purl.oclc.org/ooxml/";
export const OFFICE_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
export const SPREADSHEET_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/** A relationship. `kind` is the last word of its type, and `path` is missing where it leads out of the file. */
export interface Link {
  id: string;
  kind: string;
  path: string | undefined;
  node: XmlElement;
}

/** The zip archive of parts that a workbook is. A part whose tree nobody has changed keeps its bytes. */
export class Package {
  private readonly parts: Map<string, Uint8Array>;
  private readonly trees = new Map<string, { root: XmlElement; asRead: string }>();
  private readonly copies = new Map<string, string>();
  private readonly linkedAtFirst: Set<string>;

  constructor(bytes: Uint8Array) {
    this.parts = new Map(Object.entries(unzipSync(bytes)));
    this.linkedAtFirst = this.linked();
  }

  bytes(path: string): Uint8Array {
    const bytes = this.parts.get(path);
    if (!bytes) throw new Error(`${path} is missing.`);
    return bytes;
  }

  text(path: string): string {
    const bytes = this.bytes(path);
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  }

  /** Changes to the tree are saved. */
  xml(path: string): XmlElement {
    const known = this.trees.get(path);
    if (known) return known.root;
    const root = parseXml(this.text(path));
    this.trees.set(path, { root, asRead: writeXml(root) });
    return root;
  }

  write(path: string, xml: string): void {
    this.parts.set(path, Buffer.from(DECLARATION + xml));
  }

  /** Those of a part, or of the whole archive for the path "". */
  links(from: string, kind?: string): Link[] {
    const nodes = this.parts.has(linksOf(from)) ? this.xml(linksOf(from)).children : [];
    const links = nodes.map((node) => {
      const { Id = "", Type = "", Target = "", TargetMode } = node.attributes;
      const path = posix.resolve("/", posix.dirname(from), Target).slice(1);
      const stored = TargetMode === "External" ? undefined : this.storedAs(path);
      return { id: Id, kind: posix.basename(Type), path: stored, node };
    });
    return links.filter((link) => kind === undefined || link.kind === kind);
  }

  /** The paths of the parts of one kind that a part links to. */
  targets(from: string, kind: string): string[] {
    return this.links(from, kind).flatMap(({ path }) => path ?? []);
  }

  link(from: string, id: string | undefined): Link | undefined {
    return this.links(from).find((link) => link.id === id);
  }

  unlink(from: string, id: string | undefined): void {
    if (!this.link(from, id)) return;
    const list = this.xml(linksOf(from));
    list.children = list.children.filter(({ attributes }) => attributes.Id !== id);
  }

  /** Adds a part under a free name like `wanted`, and links to it. */
  add(from: string, kind: string, wanted: string, contentType: string, root: XmlElement) {
    const path = this.store(wanted, Buffer.from(DECLARATION + writeXml(root)), contentType);
    return { path, id: this.linkTo(from, kind, path) };
  }

  linkTo(from: string, kind: string, path: string): string {
    const Target = posix.relative(posix.dirname(from), path);
    return this.addLink(from, { Type: `${OFFICE_RELATIONSHIPS}/${kind}`, Target });
  }

  /** Gives a part a link that another package has, with copies of all that it leads to. Returns the link's id. */
  copyLink(from: string, source: Package, { node, path }: Link, id?: string): string {
    const Target = path
      ? posix.relative(posix.dirname(from), this.copy(source, path))
      : node.attributes.Target;
    return this.addLink(from, { ...node.attributes, Target }, id);
  }

  contentType(path: string): string | undefined {
    const extension = posix.extname(path).slice(1);
    const byExtension = all(this.xml(TYPES), "Default").find(
      (each) => each.attributes.Extension === extension,
    );
    return (this.override(path) ?? byExtension)?.attributes.ContentType;
  }

  override(path: string): XmlElement | undefined {
    return all(this.xml(TYPES), "Override").find(({ attributes }) => attributes.PartName === `/${path}`);
  }

  /** Leaves out the parts to which nothing links any more. */
  zip(): Uint8Array {
    const [linked, types] = [this.linked(), this.xml(TYPES)];
    const dropped = [...this.linkedAtFirst].filter((path) => !linked.has(path));
    const gone = new Set([...dropped, ...dropped.map(linksOf)]);
    types.children = types.children.filter(
      ({ attributes }) => !gone.has(attributes.PartName?.slice(1) ?? ""),
    );
    for (const [path, { root, asRead }] of this.trees) {
      const xml = writeXml(root);
      if (xml !== asRead) this.write(path, xml);
    }
    return zipSync(Object.fromEntries([...this.parts].filter(([path]) => !gone.has(path))));
  }

  /** The names of parts are the same in any case, and a link may write them as a URL does. */
  private storedAs(path: string): string | undefined {
    if (this.parts.has(path)) return path;
    const spellings = (name: string) => [name.toLowerCase(), encodeURI(name).toLowerCase()];
    return [...this.parts.keys()].find((name) => spellings(name).includes(path.toLowerCase()));
  }

  private linked(): Set<string> {
    const found = new Set([""]);
    for (const from of found) for (const { path } of this.links(from)) if (path) found.add(path);
    return found;
  }

  private copy(source: Package, path: string): string {
    const known = this.copies.get(path);
    if (known) return known;
    const copy = this.store(path, source.bytes(path), source.contentType(path));
    this.copies.set(path, copy);
    for (const link of source.links(path)) this.copyLink(copy, source, link, link.id);
    return copy;
  }

  private store(wanted: string, bytes: Uint8Array, ContentType: string | undefined): string {
    let path = wanted;
    for (let number = 1; this.storedAs(path); number++)
      path = wanted.replace(/\d*(?=\.\w+$)/, String(number));
    this.parts.set(path, bytes);
    if (ContentType && this.contentType(path) !== ContentType)
      this.xml(TYPES).children.push(element("Override", { PartName: `/${path}`, ContentType }));
    return path;
  }

  private addLink(from: string, attributes: XmlElement["attributes"], id?: string): string {
    if (this.links("").some(({ node }) => node.attributes.Type?.startsWith(STRICT)))
      throw new Error(
        "It is in the Strict Open XML format, to which Calc's sheets, charts and notes cannot be added.",
      );
    const list = linksOf(from);
    if (!this.parts.has(list)) this.write(list, `<Relationships xmlns="${RELATIONSHIPS}"/>`);
    const { children } = this.xml(list);
    const numbers = children.map((each) => Number(/^rId(\d+)$/.exec(each.attributes.Id ?? "")?.[1] ?? 0));
    const Id = id ?? `rId${Math.max(0, ...numbers) + 1}`;
    children.push(element("Relationship", { ...attributes, Id }));
    return Id;
  }
}

function linksOf(path: string): string {
  return posix.join(posix.dirname(path), "_rels", `${posix.basename(path)}.rels`);
}
