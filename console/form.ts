import { createHash, randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { InputError, readTaskFile, type TaskFile } from "../client/index.js";
import { stemOf } from "../task/id.js";
import { inputsFrom, workName } from "../task/parse.js";
import { brief } from "../task/text.js";
import { inFormWords, LABELS } from "./wording.js";

/** A form is held in memory. Larger files go through the command line. */
export const MAX_FORM_BYTES = 100 * 2 ** 20;

/** What most file systems allow. */
const MAX_NAME_BYTES = 255;

export const text = z.string().trim().default("");
export const lines = text.transform((all) => all.split(/\r?\n/).flatMap((line) => line.trim() || []));
export const words = text.transform((all) => all.split(/[\s,]+/).filter(Boolean));
export const inputs = lines.transform((pairs) => inputsFrom(pairs));

/** A form that has been sent, with its files in a folder of their own. No path that it names leads outside that. */
export class SentForm {
  /** The path of each file on the sender's machine. */
  readonly paths: string[] = [];
  private readonly digest = createHash("sha256");

  private constructor(
    private readonly folder: string,
    readonly fields: Record<string, unknown>,
  ) {
    // The page makes a new `nonce` after each successful start.
    this.digest.update(JSON.stringify({ nonce: randomUUID(), ...fields }));
  }

  /** Writes the form's files to a temporary folder, which is deleted when `use` returns. */
  static async read<T>(request: Request, use: (form: SentForm) => Promise<T>): Promise<T> {
    const data = await request.formData().catch(() => {
      throw new InputError("A task is sent as a form.");
    });
    const { files: _, ...fields } = Object.fromEntries(data);
    const form = new SentForm(await mkdtemp(join(tmpdir(), "deskhand-form-")), fields);
    try {
      await mkdir(form.root);
      for (const file of z.array(z.instanceof(File)).parse(data.getAll("files"))) await form.add(file);
      return await use(form);
    } catch (error) {
      throw error instanceof InputError ? new InputError(form.reword(error.message)) : error;
    } finally {
      await rm(form.folder, { recursive: true, force: true });
    }
  }

  /** Equal forms get equal ids, so that sending one again after a lost reply starts nothing new. */
  idFor(name: string | undefined): string {
    return `${stemOf(name)}-${this.digest.copy().digest("hex").slice(0, 10)}`;
  }

  /** Finds the attached file or folder that `named` refers to: first by its whole path, then by its name. */
  readonly locate = (named: string): string => {
    const name = workName(named);
    const entries = new Set(this.paths.flatMap(withFolders));
    const [found, other] = entries.has(named)
      ? [named]
      : [...entries].filter((each) => workName(each) === name);
    if (other) throw new InputError(`Two of the files are named ${name}. Remove one.`);
    if (!found) throw new InputError(`The task lists ${brief(name)}. Attach it under "${LABELS.files}".`);
    return join(this.root, found);
  };

  async task(written: string): Promise<TaskFile> {
    await writeFile(this.taskFile, written);
    return readTaskFile(this.taskFile, this.locate);
  }

  /** Rewords an error of the library, so that it names options and files as the form does. */
  reword(message: string): string {
    // A routine's place is given from the working directory, which may be the root.
    const plain = message.replaceAll(`${this.root}/`, "").replaceAll(`${this.root.slice(1)}/`, "");
    return inFormWords(plain.replaceAll(this.taskFile, "The task file"));
  }

  private get root(): string {
    return join(this.folder, "files");
  }

  private get taskFile(): string {
    return join(this.folder, "task.yaml");
  }

  private async add(file: File): Promise<void> {
    const { name } = file;
    const isPlain = (part: string) =>
      !/^\s*\.{0,2}\s*$|[\\\0]/.test(part) && Buffer.byteLength(part) <= MAX_NAME_BYTES;
    if (!name.split("/").every(isPlain))
      throw new InputError(`The file "${brief(name)}" needs a plain name.`);
    const [path, bytes] = [join(this.root, name), Buffer.from(await file.arrayBuffer())];
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes, { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EEXIST"
        ? new InputError(`Two of the files are named ${name}. Rename one.`)
        : error;
    });
    this.paths.push(name);
    this.digest.update(JSON.stringify([name, bytes.length])).update(bytes);
  }
}

/** For `a/b/c`: `a`, `a/b` and itself. */
function withFolders(path: string): string[] {
  return path.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));
}
