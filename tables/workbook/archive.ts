import { posix } from "node:path";
import iconv from "iconv-lite";
import { SaxesParser } from "saxes";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { InputError } from "../../task/errors.js";

/** Enough for a sheet that is formatted down to its last row. A part is streamed, so this bounds the time. */
const PART_MEGABYTES = 1024;

/**
 * Matches an empty cell that has only a style, if the next cell has its own address. A sheet may have millions, and
 * removing them here is many times faster than parsing them.
 */
const FORMAT_ONLY = /<c r="\w+" s="\d+"(?: t="n")? ?\/>(?=<c r=|<\/row>)/g;

export type Attributes = Record<string, string | undefined>;

/** Elements are named without their namespace's prefix. */
interface XmlHandlers {
  open?: (name: string, attributes: Attributes) => void;
  /** `text` is what an element without children holds. */
  close?: (name: string, text: string) => void;
  /** Ends the reading early. */
  isDone?: () => boolean;
}

/** A link from one part to another. `type` is the last word of its URL, such as `worksheet`. */
interface Relationship {
  id: string;
  type: string;
  path: string;
}

/** The zip archive of XML parts that an XLSX file is. */
export class Archive {
  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  static async open(bytes: Buffer): Promise<Archive> {
    // Some programs record a wrong size for a part.
    const zip = await fromBufferPromise(bytes, { validateEntrySizes: false });
    const entries = new Map<string, Entry>();
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
    return new Archive(zip, entries);
  }

  has(path: string): boolean {
    return this.entries.has(path.toLowerCase());
  }

  async parse(path: string, { open, close, isDone }: XmlHandlers): Promise<void> {
    const entry = this.entries.get(path.toLowerCase());
    if (!entry) throw new Error(`${path} is missing.`);

    const parser = new SaxesParser({ xmlns: false, position: false, fileName: path });
    const local = (name: string) => name.slice(name.indexOf(":") + 1);
    let text = "";
    const append = (piece: string) => {
      text += piece;
    };
    parser.on("text", append);
    parser.on("cdata", append);
    parser.on("opentag", ({ name, attributes }) => {
      text = "";
      open?.(local(name), attributes);
    });
    parser.on("closetag", ({ name }) => close?.(local(name), text));

    const decoder = iconv.getDecoder("utf-8");
    let bytes = 0;
    for await (const chunk of await this.zip.openReadStreamPromise(entry)) {
      bytes += chunk.length;
      if (Math.max(bytes, entry.uncompressedSize) > PART_MEGABYTES * 2 ** 20)
        throw new InputError(`It unpacks to over ${PART_MEGABYTES} MB, which is the limit. Split it.`);
      parser.write(decoder.write(chunk).replace(FORMAT_ONLY, ""));
      if (isDone?.()) return;
    }
    parser.close();
  }

  /** The relationships of a part, or those of the whole archive for the path "". */
  async relationships(path: string): Promise<Relationship[]> {
    const folder = posix.dirname(path);
    const list = posix.join(folder, "_rels", `${posix.basename(path)}.rels`);
    const found: Relationship[] = [];
    const open = (name: string, { Id = "", Type = "", Target = "" }: Attributes) => {
      if (name !== "Relationship") return;
      found.push({ id: Id, type: posix.basename(Type), path: posix.resolve("/", folder, Target).slice(1) });
    };
    if (this.has(list)) await this.parse(list, { open });
    return found;
  }
}

/** XML writes true as either `1` or `true`. */
export function isTrue(attribute: string | undefined): boolean {
  return attribute === "1" || attribute === "true";
}
