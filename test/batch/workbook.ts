import * as XLSX from "@e965/xlsx";

export function workbook(sheets: Record<string, unknown[][]>, props = {}) {
  const book = XLSX.utils.book_new();
  book.Workbook = { WBProps: props };
  for (const [name, rows] of Object.entries(sheets))
    XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet(rows), name);
  return XLSX.write(book, { type: "buffer", bookType: "xlsx" });
}
