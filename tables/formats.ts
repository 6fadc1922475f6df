import { readFile, stat } from "node:fs/promises";
import type { TableOptions } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { readCsv } from "./csv.js";
import { type Grid, LIMITS } from "./grid.js";

/** The magic numbers of a zip archive (XLSX, XLSB, ODS), and of an older or encrypted Excel file. */
const BINARY_WORKBOOKS = ["504b0304", "d0cf11e0"];
const XML_WORKBOOK = /^\W*<\?xml[\s\S]*urn:schemas-microsoft-com:office:spreadsheet/;

/** Many apps export one of these with a workbook's file extension. */
const OTHER_DOCUMENTS = {
  "a web page": /^\W*(<(!doctype html|html|head|meta|body|table|div|style)\b|MIME-Version:)/i,
  "an XML document": /^\W*<\?xml/,
  "a PDF document": /^%PDF-/,
};

/** Reads a file by its content, whatever its extension. `names` are the names of the wanted columns. */
export async function readGrid(path: string, names: string[], options: TableOptions): Promise<Grid> {
  const unreadable = () => {
    throw new InputError("There is no such file, or it cannot be read.");
  };
  if ((await stat(path).catch(unreadable)).size > LIMITS.megabytes * 2 ** 20) {
    throw new InputError(`It is over the limit of ${LIMITS.megabytes} MB. Split it.`);
  }
  const bytes = await readFile(path).catch(unreadable);
  const start = bytes.toString("latin1", 0, 2048).replaceAll("\0", "");
  if (BINARY_WORKBOOKS.includes(bytes.toString("hex", 0, 4)) || XML_WORKBOOK.test(start))
    return (await import("./workbook/read.js")).readWorkbook(bytes, names, options.sheet);

  const [kind] = Object.entries(OTHER_DOCUMENTS).find(([, pattern]) => pattern.test(start)) ?? [];
  if (kind)
    throw new InputError(`It is ${kind}. Open it in a spreadsheet program, and save it as XLSX or CSV.`);
  return readCsv(bytes, names, options.encoding);
}
