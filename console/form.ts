import { createHash, randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { InputError, readTaskFile, type TaskFile } from "../client/index.js";
import { slugOf } from "../task/id.js";
import { inputsFrom, workName } from "../task/parse.js";
import { brief } from "../task/text.js";
import { entriesOf } from "./multipart.js";
import { inFormWords, LABELS } from "./wording.js";

/** Enough for the largest file that a task takes, with a table. The browser holds a form's files in its memory. */
const MAX_FORM_BYTES = 300 * 2 ** 20;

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
  readonly fields: Record<string, unknown> = {};
  /** The SHA-256 of each file in `paths`. */
  private readonly hashes: string[] = [];
  /** Stands in for the page's `nonce`, which it makes anew once it has heard that a start has worked. */
  private readonly nonce = randomUUID();

  private constructor(private readonly folder: string) {}

  /** Writes the form's files to a temporary folder, which is deleted when `use` returns. */
  static async read<T>(request: Request, use: (form: SentForm) => Promise<T>): Promise<T> {
    const form = new SentForm(await mkdtemp(join(tmpdir(), "deskhand-form-")));
    try {
      await mkdir(form.root);
      for await (const entry of entriesOf(request, MAX_FORM_BYTES)) {
        const isFile = "content" in entry;
        if (isFile !== (entry.name === "files"))
          throw new InputError('The field "files" takes only files, and no other field takes any.');
        if (isFile) await form.add(entry.fileName, entry.content);
        else form.fields[entry.name] = entry.value;
      }
      return await use(form);
    } catch (error) {
      throw error instanceof InputError ? new InputError(form.reword(error.message)) : error;
    } finally {
      await rm(form.folder, { recursive: true, force: true });
    }
  }

  /** Equal forms get equal ids, so that sending one again after a lost reply starts nothing new. */
  idFor(name: string | undefined): string {
    const sent = JSON.stringify([{ nonce: this.nonce, ...this.fields }, this.paths, this.hashes]);
    return `${slugOf(name)}-${createHash("sha256").update(sent).digest("hex").slice(0, 10)}`;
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

  private async add(name: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    const isPlain = (part: string) =>
      !/^\s*\.{0,2}\s*$|[\\\0]/.test(part) && Buffer.byteLength(part) <= MAX_NAME_BYTES;
    if (!name.split("/").every(isPlain))
      throw new InputError(`The file "${brief(name)}" needs a plain name.`);
    const path = join(this.root, name);
    const hash = createHash("sha256");
    async function* hashed() {
      for await (const chunk of content) {
        hash.update(chunk);
        yield chunk;
      }
    }
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, hashed(), { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EEXIST"
        ? new InputError(`Two of the files are named ${name}. Rename one.`)
        : error;
    });
    this.paths.push(name);
    this.hashes.push(hash.digest("hex"));
  }
}

/** For `a/b/c`: `a`, `a/b` and itself. */
function withFolders(path: string): string[] {
  return path.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));
}
