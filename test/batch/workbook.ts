import * as XLSX from "@e965/xlsx";

export function workbook(sheets: Record<string, unknown[][]>, props = {}) {
  const book = XLSX.utils.book_new();
  book.Workbook = { WBProps: props };
  for (const [name, rows] of Object.entries(sheets))
    XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet(rows), name);
  return XLSX.write(book, { type: "buffer", bookType: "xlsx" });
}

/** A workbook of one sheet, with its XML edited to hold what SheetJS cannot write. A path that it lacks is added. */
export function edited(rows: unknown[][], edits: Record<string, (xml: string) => string>) {
  const zip = XLSX.CFB.read(workbook({ A: rows }), { type: "buffer" });
  for (const [path, edit] of Object.entries(edits)) {
    const xml = Buffer.from(XLSX.CFB.find(zip, `/xl/${path}`)?.content ?? "").toString();
    XLSX.CFB.utils.cfb_add(zip, `/xl/${path}`, Buffer.from(edit(xml)));
  }
  return Buffer.from(XLSX.CFB.write(zip, { type: "buffer", fileType: "zip" }));
}

/** As XlsxWriter stores a formula. */
export function uncalculated() {
  const rows = [
    ["number", "amount"],
    ["A-1", { t: "n", f: "6*7", v: 0 }],
  ];
  const calculation = '</sheets><calcPr calcId="124519" fullCalcOnLoad="1"/>';
  return edited(rows, {
    "workbook.xml": (xml) => xml.replace("</sheets>", calculation),
  });
}
