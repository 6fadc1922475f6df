import { type Entry, openPromise, type ZipFile } from "yauzl";
import { isExcelWorkbook } from "../../task/files.js";

const ASKS_FOR_CALCULATION = /fullCalcOnLoad="(1|true)"/;
const ZERO_RESULT = /(<\/f>|<f [^>]*\/>)<v>0<\/v>/;

/** A match may begin in one chunk and end in the next. */
const OVERLAP = 200;

/**
 * Whether a workbook has 0 in the place of its formulas' results, and asks to be calculated when it is opened, as
 * those of XlsxWriter do. Excel calculates it, but Calc shows the zeros. Calc's setting to calculate every workbook
 * would replace the good result of each function that it does not know.
 */
export async function hasPlaceholders(path: string): Promise<boolean> {
  if (!isExcelWorkbook(path)) return false;
  let zip: ZipFile | undefined;
  try {
    zip = await openPromise(path, { autoClose: false });
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    const named = (pattern: RegExp) => entries.filter(({ fileName }) => pattern.test(fileName));
    return (
      (await holds(zip, named(/^xl\/workbook\.xml$/), ASKS_FOR_CALCULATION)) &&
      (await holds(zip, named(/^xl\/worksheets\/[^/]+\.xml$/), ZERO_RESULT))
    );
  } catch {
    // It is encrypted or damaged, which Calc says itself.
    return false;
  } finally {
    zip?.close();
  }
}

async function holds(zip: ZipFile, entries: Entry[], pattern: RegExp): Promise<boolean> {
  for (const entry of entries) {
    let text = "";
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      text = text.slice(-OVERLAP) + String(chunk);
      if (pattern.test(text)) return true;
    }
  }
  return false;
}
