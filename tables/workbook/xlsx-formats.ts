import type { Archive } from "./archive.js";

/** The number formats that a workbook names only by their id (ECMA-376, part 1, 18.8.30). */
const BUILT_IN: Record<string, string> = {
  1: "0",
  2: "0.00",
  3: "#,##0",
  4: "#,##0.00",
  9: "0%",
  10: "0.00%",
  11: "0.00E+00",
  12: "# ?/?",
  13: "# ??/??",
  14: "m/d/yy",
  15: "d-mmm-yy",
  16: "d-mmm",
  17: "mmm-yy",
  18: "h:mm AM/PM",
  19: "h:mm:ss AM/PM",
  20: "h:mm",
  21: "h:mm:ss",
  22: "m/d/yy h:mm",
  37: "#,##0 ;(#,##0)",
  38: "#,##0 ;[Red](#,##0)",
  39: "#,##0.00;(#,##0.00)",
  40: "#,##0.00;[Red](#,##0.00)",
  45: "mm:ss",
  46: "[h]:mm:ss",
  47: "mmss.0",
  48: "##0.0E+0",
  // These East Asian date formats depend on the computer, as format 14 does.
  ...Object.fromEntries([27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58].map((id) => [id, "m/d/yy"])),
};

/** The number format of each style that a cell can name. */
export async function readFormats(archive: Archive, path: string | undefined): Promise<string[]> {
  if (path === undefined) return [];
  const patterns = new Map(Object.entries(BUILT_IN));
  const ids: string[] = [];
  // Named styles and conditional formats have elements of the same names.
  let section = "";
  await archive.parse(path, {
    open(name, { numFmtId = "0", formatCode }) {
      if (name === "numFmts" || name === "cellXfs") section = name;
      if (name === "numFmt" && section === "numFmts" && formatCode) patterns.set(numFmtId, formatCode);
      if (name === "xf" && section === "cellXfs") ids.push(numFmtId);
    },
    close(name) {
      if (name === section) section = "";
    },
  });
  return ids.map((id) => patterns.get(id) ?? "General");
}
