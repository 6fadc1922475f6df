import { readFileSync } from "node:fs";
import * as XLSX from "@e965/xlsx";
import type { Region } from "../../task/action.js";
import { workbook } from "../batch/workbook.js";

export const HEADER = ["Number", "Supplier", "Amount"];

export const ledger = (...rows: unknown[][]) => workbook({ Ledger: [HEADER, ...rows] });

export function protectedLedger() {
  const book = XLSX.read(ledger());
  book.Sheets.Ledger!["!protect"] = {};
  return XLSX.write(book, { type: "buffer", bookType: "xlsx" });
}

/** The rows below the header. A formula comes as its text, so that it cannot pass for its value. */
export function rowsIn(path: string): unknown[][] {
  const sheet = XLSX.read(readFileSync(path)).Sheets.Ledger!;
  for (const cell of Object.values(sheet))
    if (cell.f) Object.assign(cell, { t: "s", v: `formula ${cell.f}` });
  return XLSX.utils.sheet_to_json<unknown[]>(sheet, { header: 1 }).slice(1);
}

export const TO_NEW_ROW = [{ press: "ctrl+End" }, { press: "Home" }, { press: "Down" }];
export const SAVE = { save: { press: "ctrl+s" } };

/** On a display of 1280x800, with the Find and Replace dialog open. */
export const REGIONS = {
  findLabel: [326, 186, 396, 214],
  replaceLabel: [326, 299, 396, 327],
  checkbox: [339, 431, 359, 451],
  closeButton: [895, 646, 943, 666],
  emptyCells: [1000, 300, 1020, 310],
  saveButton: [94, 50, 120, 76],
  functionButtons: [176, 130, 256, 153],
} satisfies Record<string, Region>;
