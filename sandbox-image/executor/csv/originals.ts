import { readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError, messageOf } from "../../../task/errors.js";
import { INSIDE } from "../../protocol.js";
import { OfficeSaves } from "../office-saves.js";
import { respell, stemsFrom } from "./respell.js";
import { isCsv, notInWindows1252, readTable, type Table, writeTable } from "./table.js";

/** How many files are remembered. Calc rarely has more than a few open. */
const REMEMBERED = 10;

/** Remembers the CSV files that Calc opens, and mends what it saves of them, under any name. */
export class Originals {
  /** The latest first. */
  private files: { path: string; bytes: Buffer; encoding: Table["encoding"] }[] = [];
  private readonly saves = new OfficeSaves((path) => {
    try {
      if (isCsv(path)) this.mend(path);
    } catch (error) {
      console.error(`A table is left as Calc saved it: ${messageOf(error)}`);
    }
  });

  remember(path: string, bytes: Buffer, { encoding }: Table): void {
    this.files = [{ path, bytes, encoding }, ...this.files.filter((file) => file.path !== path)].slice(
      0,
      REMEMBERED,
    );
    for (const folder of [INSIDE.work, dirname(path)]) this.saves.watch(folder);
  }

  /** Refuses text for the window of a file whose encoding lacks one of its characters, which Calc would save as "?". */
  requireEncodable(text: string, title: string): void {
    const lacking = notInWindows1252(text);
    const file = this.files.find(({ path }) => title === `${basename(path)} - LibreOffice Calc`);
    if (!lacking || file?.encoding !== "latin1") return;
    throw new InputError(
      `Nothing was typed: ${basename(file.path)} is in Windows-1252, which cannot hold "${lacking}". Leave that character out, or first save the sheet as an .xlsx file.`,
    );
  }

  /** Synchronous, so that no screenshot or next action comes between the save and this. */
  private mend(path: string): void {
    const [saved, { atime, mtime }] = [readFileSync(path), statSync(path)];
    const own = this.files.filter((file) => file.path === path);
    for (const { bytes } of own.length > 0 ? own : this.files) {
      const original = readTable(bytes);
      const table = readTable(saved, original.separator);
      if (own.length === 0 && !stemsFrom(table, original)) continue;
      // Named as a lock, which is never taken for one of the task's files.
      const draft = join(dirname(path), `.~lock.${basename(path)}.mended#`);
      writeFileSync(draft, writeTable(respell(table, original)));
      // Otherwise Calc would warn at the next save that someone else has changed the file.
      utimesSync(draft, atime, mtime);
      renameSync(draft, path);
      if (own.length === 0) this.remember(path, bytes, table);
      return;
    }
  }
}
