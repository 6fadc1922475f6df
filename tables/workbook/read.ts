import { didYouMean, InputError, messageOf } from "../../task/errors.js";
import { type Grid, HEADER_ROWS } from "../grid.js";
import { findHeader } from "../header.js";
import { Archive } from "./archive.js";
import type { Sheet } from "./sheet.js";
import { xlsxSheets } from "./xlsx.js";

/** The sheet that is named, or else the one that has the wanted `names`. */
export async function readWorkbook(bytes: Buffer, names: string[], name?: string): Promise<Grid> {
  try {
    const sheets = await sheetsOf(bytes);
    if (sheets.length === 0) throw new Error("It has no sheet with cells.");
    return await (name === undefined ? fittingGrid(sheets, names) : named(sheets, name).read());
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`It cannot be read as a workbook: ${messageOf(error)}`);
  }
}

async function sheetsOf(bytes: Buffer): Promise<Sheet[]> {
  const isZip = bytes.toString("latin1", 0, 2) === "PK";
  const sheets = isZip ? await xlsxSheets(await Archive.open(bytes)) : undefined;
  return sheets ?? (await import("./other-formats.js")).otherSheets(bytes);
}

function named(sheets: Sheet[], name: string): Sheet {
  const sheet = sheets.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (sheet) return sheet;
  const known = sheets.map((each) => each.name);
  throw new InputError(`It has no sheet "${name}".${didYouMean(name, known)}`);
}

async function fittingGrid(sheets: Sheet[], names: string[]): Promise<Grid> {
  const read = async (sheet: Sheet, rows?: number) => {
    const grid = await sheet.read(rows);
    return { sheet, grid, found: findHeader(grid, names).found };
  };
  // Only the likeliest sheets are read in full, since a workbook may have large sheets that do not matter.
  const tops = await Promise.all(sheets.map((sheet) => read(sheet, HEADER_ROWS)));
  const visible = tops.filter(({ sheet }) => !sheet.hidden);
  const most = Math.max(0, ...visible.map(({ found }) => found));
  const hidden = tops.find(({ found }) => found === names.length && found > most);
  if (hidden) {
    throw new InputError(
      `Only the hidden sheet "${hidden.sheet.name}" has the task's columns. If that is meant, choose it with --sheet.`,
    );
  }
  const likeliest = visible.filter(({ grid, found }) => found === most && grid.rows.length > 0);
  if (most === 0) return likeliest[0]?.grid ?? { rows: [], merges: [], tables: [] };

  const whole = await Promise.all(likeliest.map(({ sheet }) => read(sheet)));
  const fitting = whole.filter(({ found }) => found === names.length).map(({ sheet }) => `"${sheet.name}"`);
  if (fitting.length > 1) {
    throw new InputError(
      `The sheets ${fitting.join(", ")} all have the task's columns. Choose one with --sheet.`,
    );
  }
  return whole.reduce((best, each) => (each.found > best.found ? each : best)).grid;
}
