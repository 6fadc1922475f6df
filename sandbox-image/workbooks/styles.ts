import { each, type Versions, type Workbook } from "./workbook.js";
import { all, element, ensure, first, insert, remove, writeXml, type XmlElement } from "./xml.js";

const ORDER =
  "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst".split(" ");

/** The pieces of a cell's format that are kept in lists of their own. */
const LISTS = { Font: "fonts", Fill: "fills", Border: "borders" };
const PIECES = ["NumberFormat", "Font", "Fill", "Border", "Alignment", "Protection"] as const;
type Piece = (typeof PIECES)[number];

/** Lower ids are Excel's own number formats. */
const FIRST_CUSTOM_FORMAT = 164;

/** Translates the formats that Calc has saved into those of the original, to which it adds what is new. */
export class Styles {
  private readonly roots: Versions<XmlElement>;
  private readonly keys: Record<"base" | "saved", string[]>;
  private readonly originals = new Map<string, number>();
  private readonly derived = new Map<string, number>();

  constructor(books: Versions<Workbook>) {
    this.roots = each(books, (book) => book.ensurePart("styles", "styleSheet", plainStyles()));
    const keysOf = (root: XmlElement) =>
      all(root, "cellXfs", "xf").map((_, style) =>
        PIECES.map((piece) => spell(pieceOf(root, style, piece))).join(),
      );
    this.keys = { base: keysOf(this.roots.base), saved: keysOf(this.roots.saved) };
  }

  /** Notes what Calc makes of a format, so that a cell that was moved or copied gets the original one. */
  learn(original: number, base: number): void {
    const key = this.keys.base[base] ?? "";
    if (!this.originals.has(key)) this.originals.set(key, original);
  }

  isUnchanged(base: number, saved: number): boolean {
    return this.keys.base[base] === this.keys.saved[saved];
  }

  merge(styles: Versions<number>): number {
    if (this.isUnchanged(styles.base, styles.saved)) return styles.original;
    const known = this.originals.get(this.keys.saved[styles.saved] ?? "");
    const differs = (piece: Piece) =>
      spell(pieceOf(this.roots.base, styles.base, piece)) !==
      spell(pieceOf(this.roots.saved, styles.saved, piece));
    return known ?? this.derive(styles.original, styles.saved, PIECES.filter(differs));
  }

  /**
   * The format of a new cell in a table: that of its column, with the emphasis that it was given. Calc gives a typed
   * date or a pasted cell a format by itself, so neither its number format nor its typeface was anyone's choice.
   */
  inColumn(column: number, saved: number): number {
    const xf = all(this.roots.original, "cellXfs", "xf")[column];
    const piece = (name: Piece) => pieceOf(this.roots.saved, saved, name);
    const font = piece("Font");
    const { rgb = "FF000000" } = first(font, "color")?.attributes ?? {};
    const isOwn: Partial<Record<Piece, boolean>> = {
      NumberFormat:
        !Number(xf?.attributes.numFmtId) && piece("NumberFormat")?.attributes.formatCode !== "General",
      Font: rgb !== "FF000000" || ["b", "i", "u", "strike"].some((name) => first(font, name)),
      Fill: first(piece("Fill"), "patternFill")?.attributes.patternType !== "none",
    };
    if (this.originals.get(this.keys.saved[saved] ?? "") === column) return column;
    return this.derive(
      column,
      saved,
      PIECES.filter((name) => isOwn[name]),
    );
  }

  /** The index in the original of a conditional format's look, which is added. */
  copyDifferential(saved: number): number {
    const look = all(this.roots.saved, "dxfs", "dxf")[saved] ?? element("dxf");
    const format = first(look, "numFmt");
    if (format) format.attributes.numFmtId = this.formatId(format);
    return this.indexIn("dxfs", look);
  }

  /** An original format with these pieces of a saved one. */
  private derive(original: number, saved: number, pieces: Piece[]): number {
    if (pieces.length === 0) return original;
    const key = [original, saved, ...pieces].join();
    const known = this.derived.get(key);
    if (known !== undefined) return known;

    const xf = structuredClone(all(this.roots.original, "cellXfs", "xf")[original] ?? element("xf"));
    for (const piece of pieces) {
      const [node, name] = [pieceOf(this.roots.saved, saved, piece), piece.toLowerCase()];
      xf.attributes[`apply${piece}`] = "1";
      if (piece === "Alignment" || piece === "Protection") {
        remove(xf, first(xf, name));
        if (node) insert(xf, node, ["alignment", "protection", "extLst"]);
      } else if (node && piece === "NumberFormat") xf.attributes.numFmtId = this.formatId(node);
      else if (node && piece !== "NumberFormat")
        xf.attributes[`${name}Id`] = String(this.indexIn(LISTS[piece], node));
    }
    const index = this.indexIn("cellXfs", xf);
    this.derived.set(key, index);
    return index;
  }

  private formatId({ attributes: { formatCode, numFmtId = "0" } }: XmlElement): string {
    if (formatCode === undefined) return numFmtId;
    if (formatCode === "General") return "0";
    const formats = all(this.roots.original, "numFmts", "numFmt").map(({ attributes }) => attributes);
    const known = formats.find((format) => format.formatCode === formatCode)?.numFmtId;
    const id =
      known ?? String(Math.max(FIRST_CUSTOM_FORMAT, ...formats.map((format) => Number(format.numFmtId) + 1)));
    if (!known) this.indexIn("numFmts", element("numFmt", { numFmtId: id, formatCode }));
    return id;
  }

  private indexIn(name: string, node: XmlElement): number {
    const list = ensure(this.roots.original, name, ORDER);
    const xml = writeXml(node);
    const index = list.children.findIndex((child) => writeXml(child) === xml);
    if (index >= 0) return index;
    list.attributes.count = String(list.children.push(node));
    return list.children.length - 1;
  }
}

const spell = (node: XmlElement | undefined) => (node ? writeXml(node) : "");

function pieceOf(root: XmlElement, style: number, piece: Piece): XmlElement | undefined {
  const [xf, name] = [first(root, "cellXfs")?.children[style], piece.toLowerCase()];
  if (piece === "Alignment" || piece === "Protection") return first(xf, name);
  if (piece !== "NumberFormat")
    return first(root, LISTS[piece])?.children[Number(xf?.attributes[`${name}Id`])];
  const { numFmtId } = xf?.attributes ?? {};
  const custom = all(root, "numFmts", "numFmt").find(({ attributes }) => attributes.numFmtId === numFmtId);
  return element("numFmt", custom ? { formatCode: custom.attributes.formatCode } : { numFmtId });
}

/** The least that Excel takes, for a workbook that has no formats at all. */
function plainStyles(): XmlElement[] {
  const fill = (patternType: string) => element("fill", {}, [element("patternFill", { patternType })]);
  const xf = element("xf", { numFmtId: "0", fontId: "0", fillId: "0", borderId: "0" });
  const lists = {
    fonts: [element("font")],
    fills: [fill("none"), fill("gray125")],
    borders: [element("border")],
    cellXfs: [xf],
  };
  return Object.entries(lists).map(([name, children]) => element(name, {}, children));
}
