import { createHash } from "node:crypto";
import { lstat, readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { readTaskFile } from "../../client/task-file.js";
import { findFiles } from "../../store/files.js";
import { didYouMean, InputError } from "../../task/errors.js";
import { parseFields } from "../../task/parse.js";
import type { Spec } from "../../task/spec.js";
import { brief } from "../../task/text.js";

/** Tables have a folder of their own, because a cell may name any file beside its table, and must not name a task file. */
const TABLES = "tables";

/** The task files and tables that an agent may start. Whoever can write to the folder decides what the agent can do. */
export class TaskFolder {
  /** Begins the id of each task started from here, which is how a restarted server knows its own. */
  readonly prefix: string;

  private constructor(private readonly path: string) {
    this.prefix = `mcp-${createHash("sha256").update(path).digest("hex").slice(0, 10)}-`;
  }

  static async open(path: string): Promise<TaskFolder> {
    await readdir(path).catch(() => {
      throw new InputError(`${path} is not a folder that can be read. Name the one with the task files.`);
    });
    return new TaskFolder(await realpath(path));
  }

  /** Read afresh each time. A routine is no task file, and neither is a link, since it could lead anywhere. */
  async names(): Promise<string[]> {
    const entries = await readdir(this.path, { withFileTypes: true });
    return entries
      .filter(
        (entry) =>
          entry.isFile() &&
          /^[^.].*\.(ya?ml|json)$/i.test(entry.name) &&
          !/\.routine\.\w+$/i.test(entry.name),
      )
      .map(({ name }) => name)
      .sort();
  }

  /** The tables directly in `tables/`. Links are left out, and so is everything if `tables` is itself a link. */
  async tableNames(): Promise<string[]> {
    const folder = join(this.path, TABLES);
    if (!(await lstat(folder).catch(() => undefined))?.isDirectory()) return [];
    return (await readdir(folder, { withFileTypes: true }))
      .filter((entry) => entry.isFile() && /^[^.].*\.(csv|tsv|xls[xmb]?|ods)$/i.test(entry.name))
      .map(({ name }) => name)
      .sort();
  }

  async tablePath(name: string): Promise<string> {
    const names = await this.tableNames();
    if (!names.includes(name)) {
      throw new InputError(
        `There is no table ${JSON.stringify(brief(name))} in the folder "${TABLES}".${didYouMean(name, names)}`,
      );
    }
    return join(this.path, TABLES, name);
  }

  /** The name is looked up and never resolved, so no path gets out of the folder. */
  async read(name: string): Promise<Spec> {
    const names = await this.names();
    if (!names.includes(name)) {
      throw new InputError(`There is no task file ${JSON.stringify(brief(name))}.${didYouMean(name, names)}`);
    }
    const spec = parseFields(await readTaskFile(join(this.path, name)));
    // The agent can read whatever goes into a desktop, in its screenshots at the least.
    for (const { source, path } of await findFiles(spec.files)) {
      if (!(await realpath(source)).startsWith(join(this.path, "/"))) {
        throw new InputError(
          `${name} takes ${path} from outside the task folder. Its owner must move that in.`,
        );
      }
    }
    return spec;
  }
}
