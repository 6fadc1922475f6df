// We do not use SheetJS for XLSX. It holds every sheet in memory with all its empty cells, and reports neither a
// table's totals row nor that the results of formulas are placeholders.
import { type Archive, type Attributes, isTrue } from "./archive.js";
import type { Sheet } from "./sheet.js";
import { readFormats } from "./xlsx-formats.js";
import { readSheet } from "./xlsx-sheet.js";
import { readSharedStrings } from "./xlsx-strings.js";

/** The worksheets of an XLSX file, or nothing if the archive is another kind of workbook. */
export async function xlsxSheets(archive: Archive): Promise<Sheet[] | undefined> {
  const main = (await archive.relationships("")).find(({ type }) => type === "officeDocument")?.path;
  if (!main?.endsWith(".xml")) return undefined;
  const parts = await archive.relationships(main);
  const pathOf = (type: string) => parts.find((part) => part.type === type && archive.has(part.path))?.path;
  const book = {
    archive,
    strings: await readSharedStrings(archive, pathOf("sharedStrings")),
    formats: await readFormats(archive, pathOf("styles")),
    from1904: false,
    awaitsCalculation: false,
  };

  const sheets: Sheet[] = [];
  function addSheet({ name = "", state = "visible", ...others }: Attributes): void {
    const id = Object.entries(others).find(([attribute]) => attribute.endsWith(":id"))?.[1];
    const part = parts.find((each) => each.id === id && each.type === "worksheet");
    if (part)
      sheets.push({ name, hidden: state !== "visible", read: (rows) => readSheet(book, part.path, rows) });
  }
  await archive.parse(main, {
    open(name, attributes) {
      if (name === "sheet") addSheet(attributes);
      if (name === "workbookPr") book.from1904 ||= isTrue(attributes.date1904);
      if (name === "calcPr") book.awaitsCalculation = isTrue(attributes.fullCalcOnLoad);
    },
  });
  return sheets;
}
