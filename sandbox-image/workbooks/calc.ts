import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import type { Calculate } from "./merge.js";

/** A large workbook on a saturated machine. */
const CONVERT_MS = 4 * 60_000;

const setting = (path: string, name: string, value: string) =>
  `<item oor:path="/org.openoffice.Office.${path}"><prop oor:name="${name}"><value>${value}</value></prop></item>`;

/** The mode 0 calculates every formula on loading. */
const SETTINGS = `<oor:items xmlns:oor="http://openoffice.org/2001/registry">
${setting("Calc/Formula/Load", "OOXMLRecalcMode", "0")}
${setting("Common/Security/Scripting", "DisableMacrosExecution", "true")}
</oor:items>`;

/** Calc without a window. With a profile of its own in `folder`, it leaves the desktop's Calc alone. */
export function headlessCalc(folder: string): Calculate {
  return async (workbook) => {
    await mkdir(join(folder, "user"), { recursive: true });
    await writeFile(join(folder, "user/registrymodifications.xcu"), SETTINGS, { flag: "wx" }).catch(() => {});
    const scratch = await mkdtemp(join(folder, "copy-"));
    try {
      const [copy, out] = [join(scratch, "book.xlsx"), join(scratch, "out")];
      await writeFile(copy, workbook);
      const profile = `-env:UserInstallation=${pathToFileURL(folder).href}`;
      const args = [profile, "--headless", "--norestore", "--convert-to", "xlsx", "--outdir", out, copy];
      await promisify(execFile)("soffice", args, { timeout: CONVERT_MS });
      return await readFile(join(out, "book.xlsx")).catch(() => {
        throw new Error("Calc cannot load it.");
      });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  };
}
