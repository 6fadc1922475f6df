import { execFile } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { InputError, messageOf } from "../../task/errors.js";
import { isExcelWorkbook } from "../../task/files.js";
import { brief } from "../../task/text.js";
import { INSIDE, type WorkbookLoss } from "../protocol.js";
import { oneAtATime } from "../waiting.js";
import { type Job, JobResult } from "../workbooks/jobs.js";
import { DESKTOP_ENVIRONMENT } from "./environment.js";
import { OfficeSaves } from "./office-saves.js";

/** How many cells or features a message names. */
const NAMED = 10;

/** A workbook as it was when Calc first got it. */
interface Source {
  folder: string;
  /** Why Calc must not work on it, once a copy has been tried. */
  refusal: Promise<string | undefined>;
}

/** Remembers the Excel workbooks that Calc opens, and puts back into each saved file what Calc has dropped. */
export class Workbooks {
  /** By path. `stamp` is that of the file as it was last read or written here. */
  private readonly files = new Map<string, { source: Source; stamp: string }>();
  private readonly losses = new Map<string, string>();
  private readonly unrestored = new Set<string>();
  private readonly saves = new OfficeSaves((path) => isExcelWorkbook(path) && this.unrestored.add(path));
  /** The jobs share one profile of Calc's. */
  private readonly inTurn = oneAtATime();

  /** Call it before Calc can save the file. A copy is tried meanwhile. */
  remember(path: string): void {
    if (!isExcelWorkbook(path) || !existsSync(path)) return;
    if (this.unrestored.has(path) || this.files.get(path)?.stamp === stampOf(path)) return;
    const folder = mkdtempSync("/tmp/workbook-");
    copyFileSync(path, join(folder, "original"));
    this.files.set(path, {
      source: { folder, refusal: this.inTurn(() => tryCopy(path, folder)) },
      stamp: stampOf(path),
    });
    const below = readdirSync(INSIDE.work, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    for (const each of [INSIDE.work, dirname(path), ...below.map(({ name }) => join(INSIDE.work, name))])
      this.saves.watch(each);
  }

  async refusalOf(path: string): Promise<string | undefined> {
    this.remember(path);
    return this.files.get(path)?.source.refusal;
  }

  /** Throws `InputError` for a workbook whose results Calc would change. */
  async requireCalculable(path: string): Promise<void> {
    const refusal = await this.refusalOf(path);
    if (refusal) throw new InputError(`${refusal} Do not save it.`);
  }

  /** Restores what Calc has saved since the last call. Returns each file whose last save has lost something. */
  async restore(): Promise<WorkbookLoss[]> {
    if (this.files.size === 0) return [];
    // The event of a save that the caller has seen may still be waiting.
    await nextTurn();
    await this.inTurn(async () => {
      for (const path of this.unrestored) {
        this.unrestored.delete(path);
        const loss = await this.restoreFile(path).catch(
          (error: unknown) =>
            `${basename(path)} is as Calc saved it, and may lack parts of the original: ${causeOf(error)}`,
        );
        if (loss) this.losses.set(path, loss);
        else this.losses.delete(path);
      }
    });
    return [...this.losses].map(([path, loss]) => ({ path: relative(INSIDE.work, path), loss }));
  }

  private async restoreFile(path: string): Promise<string | undefined> {
    if (!existsSync(path)) return undefined;
    const [stamp, { atime, mtime }] = [stampOf(path), statSync(path)];
    const sources = [...this.files.values()].map(({ source }) => source).reverse();
    // Named as a lock, which is never taken for one of the task's files.
    const to = join(dirname(path), `.~lock.${basename(path)}.restored#`);
    const candidates = sources.map(({ folder }) => folder);
    const result = await run({
      do: "restore",
      saved: path,
      to,
      source: this.files.get(path)?.source.folder,
      candidates,
    });
    const source = sources.find(({ folder }) => folder === result.source);
    if (!source) return undefined;
    // A person may have saved it again meanwhile. That save is restored next.
    if (stampOf(path) !== stamp) {
      rmSync(to);
      return undefined;
    }

    // Otherwise Calc would warn at the next save that someone else has changed the file.
    utimesSync(to, atime, mtime);
    renameSync(to, path);
    this.files.set(path, { source, stamp: stampOf(path) });
    if (result.problems.length === 0) return source.refusal;
    return `${basename(path)} cannot be saved whole. This would be lost: ${listOf(result.problems)}.`;
  }
}

/** Has Calc calculate a copy. If that fails, the file may still be opened, but saving it then fails the task. */
async function tryCopy(path: string, source: string): Promise<string | undefined> {
  const { problems } = await run({ do: "try", source }).catch(() => ({ problems: [] }));
  if (problems.length === 0) return undefined;
  return (
    `Calc would change the results of formulas in ${basename(path)}: ${listOf(problems)}. ` +
    "If they are out of date, calculate and save the workbook in Excel. Otherwise replace those formulas, or have `deskhand setup` look for a newer LibreOffice."
  );
}

async function run(job: Job): Promise<JobResult> {
  const command = [process.execPath, `${INSIDE.app}/workbooks.mjs`, JSON.stringify(job)];
  const options = {
    env: { ...DESKTOP_ENVIRONMENT, DISPLAY: undefined },
    maxBuffer: Number.POSITIVE_INFINITY,
  };
  return JobResult.parse(JSON.parse((await promisify(execFile)("confined", command, options)).stdout));
}

/** The first line of a failed command's error only repeats the command. */
const causeOf = (error: unknown) => brief(messageOf(error).replace(/^Command failed.*\n/, ""), 300);

function listOf(problems: string[]): string {
  const rest = problems.length > NAMED ? [`and ${problems.length - NAMED} more`] : [];
  return [...problems.slice(0, NAMED).map((problem) => brief(problem, 200)), ...rest].join("; ");
}

function stampOf(path: string): string {
  const { ino, size, mtimeMs } = statSync(path);
  return `${ino} ${size} ${mtimeMs}`;
}
