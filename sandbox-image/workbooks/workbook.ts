import { OFFICE_RELATIONSHIPS, Package, SPREADSHEET_TYPES } from "./package.js";
import { Sheet } from "./sheet.js";
import { all, element, first, type XmlElement } from "./xml.js";

/** The children of a workbook, in the order of the schema (ECMA-376, part 1, CT_Workbook). */
export const WORKBOOK_ORDER =
  `fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups
  externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes
  webPublishing fileRecoveryPr webPublishObjects extLst`.split(/\s+/);

const xmlns = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

/** An XLSX file that can be changed and saved again. */
export class Workbook {
  readonly package: Package;
  readonly path: string;
  readonly root: XmlElement;
  sheets: Sheet[];
  private readonly usedAtFirst: Set<XmlElement>;

  constructor(bytes: Uint8Array) {
    this.package = new Package(bytes);
    this.path = this.package.targets("", "officeDocument")[0] ?? "xl/workbook.xml";
    this.root = this.package.xml(this.path);
    const strings = all(this.part("sharedStrings"), "si");
    this.sheets = all(this.root, "sheets", "sheet").flatMap((entry) => {
      const path = this.package.link(this.path, linkIdOf(entry))?.path;
      return path ? new Sheet(entry.attributes.name ?? "", path, this.package.text(path), strings) : [];
    });
    this.usedAtFirst = new Set(this.stringsInUse());
  }

  /** The root of a part that a workbook has one of. */
  part(kind: string): XmlElement | undefined {
    const [path] = this.package.targets(this.path, kind);
    return path === undefined ? undefined : this.package.xml(path);
  }

  ensurePart(kind: string, name: string, children: XmlElement[] = []): XmlElement {
    const add = () =>
      this.package.add(
        this.path,
        kind,
        `xl/${kind}.xml`,
        `${SPREADSHEET_TYPES}.${kind}+xml`,
        element(name, { xmlns }, children),
      );
    return this.part(kind) ?? this.package.xml(add().path);
  }

  /** A sheet's entry in the workbook's list. */
  entryOf({ path }: Sheet): XmlElement | undefined {
    return all(this.root, "sheets", "sheet").find(
      (entry) => this.package.link(this.path, linkIdOf(entry))?.path === path,
    );
  }

  /** Adds an empty sheet at the end. */
  addSheet(name: string): Sheet {
    const root = element("worksheet", { xmlns }, [element("dimension", { ref: "A1" }), element("sheetData")]);
    const type = `${SPREADSHEET_TYPES}.worksheet+xml`;
    const { path, id } = this.package.add(this.path, "worksheet", "xl/worksheets/sheet1.xml", type, root);
    const entries = first(this.root, "sheets")?.children ?? [];
    const sheetId = String(Math.max(0, ...entries.map(({ attributes }) => Number(attributes.sheetId))) + 1);
    entries.push(element("sheet", { name, sheetId, "xmlns:r": OFFICE_RELATIONSHIPS, "r:id": id }));
    const sheet = new Sheet(name, path, this.package.text(path), []);
    this.sheets.push(sheet);
    return sheet;
  }

  tablesOf({ path }: Sheet): XmlElement[] {
    return this.package.targets(path, "table").map((table) => this.package.xml(table));
  }

  /** Call it once, as the last use. */
  save(): Uint8Array {
    const strings = this.stringsInUse();
    const changed = this.sheets.filter(({ isChanged }) => isChanged);
    const needsList = changed.length > 0 && strings.length > 0;
    const list = needsList ? this.ensurePart("sharedStrings", "sst") : this.part("sharedStrings");
    const stored = all(list, "si");
    const indexes = new Map(stored.map((string, index) => [string, index]));
    const indexOf = (string: XmlElement) => {
      if (!indexes.has(string)) indexes.set(string, stored.push(string) - 1);
      return indexes.get(string) ?? 0;
    };
    for (const sheet of changed) this.package.write(sheet.path, sheet.write(indexOf));

    // What was deleted must not stay in the file. Its place stays, so that the other sheets need no change.
    const inUse = new Set(strings);
    const deleted = stored.filter((string) => this.usedAtFirst.has(string) && !inUse.has(string));
    for (const string of deleted) string.children = [element("t")];
    if (list && (deleted.length > 0 || stored.length > all(list, "si").length)) {
      list.children = [...stored, ...all(list, "extLst")];
      Object.assign(list.attributes, { count: undefined, uniqueCount: undefined });
    }
    return this.package.zip();
  }

  private stringsInUse(): XmlElement[] {
    return this.sheets.flatMap(({ cells }) => [...cells.values()].flatMap(({ string }) => string ?? []));
  }
}

/** The relationship that an element names, whatever the prefix. */
export function linkIdOf(node: XmlElement | undefined): string | undefined {
  return Object.entries(node?.attributes ?? {}).find(([name]) => name.endsWith(":id"))?.[1];
}

/**
 * The three versions of a workbook or a piece of it. `base` is what Calc saves of the `original` when nobody has
 * changed it, and `saved` is what it has saved for the task. So the task's work is the difference between those
 * two, and merging makes that same change in the `original`.
 */
export interface Versions<T> {
  original: T;
  base: T;
  saved: T;
}

export function each<T, U>({ original, base, saved }: Versions<T>, map: (version: T) => U): Versions<U> {
  return { original: map(original), base: map(base), saved: map(saved) };
}
