import { watch } from "node:fs";
import { join } from "node:path";

/** Calc saves by making a draft beside the file, which it then renames, or copies and removes. */
const DRAFT = /^lu\w+\.tmp$/;
const LOCK = /^\.~lock\./;

/** Reports each file that LibreOffice has saved in the watched folders. What the shell or the editor writes is left out. */
export class OfficeSaves {
  private readonly watched = new Set<string>();

  constructor(private readonly onSave: (path: string) => void) {}

  watch(folder: string): void {
    if (this.watched.has(folder)) return;
    this.watched.add(folder);
    let save: { draft: string; isOver: boolean; name?: string } | undefined;
    watch(folder, (event, name) => {
      if (!name || LOCK.test(name)) return;
      if (!DRAFT.test(name)) save &&= { ...save, name };
      // Both the creation and the removal of a file are reported as `rename`.
      else if (event === "rename")
        save = save?.draft === name ? { ...save, isOver: true } : { draft: name, isOver: false };
      if (!save?.isOver || !save.name) return;
      const path = join(folder, save.name);
      save = undefined;
      this.onSave(path);
    });
  }
}
