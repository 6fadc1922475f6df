import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { type Deskhand, InputError, readTaskFile, type TaskFile } from "../client/index.js";
import { inputsFrom, workName } from "../task/parse.js";

/** A form is held in memory. Larger files go through `deskhand run`. */
export const MAX_FORM_BYTES = 100 * 2 ** 20;

const text = z.string().trim().default("");
const Form = z.object({ goal: text, open: text, allow: text, hold: text, taskFile: text, inputs: text });
const Upload = z
  .instanceof(File)
  .refine(({ name }) => /^(?!\.\.?$)[^/\0]+$/.test(name), "A file needs a plain name");

/** Starts the task that the page's form describes, and returns its id. */
export async function startFromForm(deskhand: Deskhand, request: Request): Promise<string> {
  const data = await request.formData().catch(() => {
    throw new InputError("A task is sent as a form.");
  });
  const form = Form.parse(Object.fromEntries(data));
  const inputs = inputsFrom(form.inputs.split(/\r?\n/).filter((line) => line.trim()));
  const uploads = z.array(Upload).parse(data.getAll("files"));
  const names = uploads.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new InputError(`Two of the files are named ${twice}. Rename one.`);

  const folder = await mkdtemp(join(tmpdir(), "deskhand-form-"));
  try {
    const task = form.taskFile ? await fromText(form.taskFile, folder, names) : fromFields(form);
    await mkdir(join(folder, "files"));
    const files = names.map((name) => join(folder, "files", name));
    for (const upload of uploads) {
      await writeFile(join(folder, "files", upload.name), Buffer.from(await upload.arrayBuffer()));
    }
    return (await deskhand.start({ ...task, files }, { inputs })).id;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function fromFields({ goal, open, allow, hold }: z.infer<typeof Form>): TaskFile {
  return {
    goal,
    open: open || undefined,
    allow: allow.split(/[\s,]+/).filter(Boolean),
    approve: { requests: hold ? "writes" : [] },
  };
}

/** Its `files` are the sender's to attach. A path in it must never be read on the console's machine. */
async function fromText(written: string, folder: string, attached: string[]): Promise<TaskFile> {
  const path = join(folder, "task.yaml");
  await writeFile(path, written);
  const task = await readTaskFile(path).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(error.message.replace(path, "The task file")) : error;
  });
  const missing = [task.files ?? []]
    .flat()
    .map(workName)
    .find((name) => !attached.includes(name));
  if (typeof task.routine === "string")
    throw new InputError(
      "The task file names a routine's file, which only a batch uses. Leave that line out.",
    );
  if (missing) throw new InputError(`The task file lists ${missing}. Attach it under "Files".`);
  return task;
}
