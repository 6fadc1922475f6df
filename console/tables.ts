import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type BatchOptions, type Deskhand, InputError, type TablePreview } from "../client/index.js";
import { plainName } from "../tables/grid.js";
import { BatchRules } from "../task/batch.js";
import { parseFields } from "../task/parse.js";
import type { Spec } from "../task/spec.js";
import { inputs, lines, SentForm, text } from "./form.js";
import { fieldsOf, TaskFields, taskOf } from "./task-fields.js";
import { describeIssue, LABELS } from "./wording.js";

const json = z.string().transform((value): unknown => JSON.parse(value));
const optional = text.transform((value) => value || undefined);
const number = text.transform((value) => (value ? Number(value) : undefined));
const ticked = text.transform(Boolean);

/** A task file, or else the fields of a task, which may be a saved one. */
const Source = z.object({ taskFile: text, saved: text, task: json.pipe(TaskFields).optional() });

const Options = z.object({
  inputs,
  sheet: optional,
  encoding: optional,
  parallel: number.pipe(BatchRules.shape.parallel),
  usd: number.pipe(BatchRules.shape.usd),
  limit: number.pipe(BatchRules.shape.limit),
  redo: lines,
  dryRun: ticked,
  retryFailed: ticked,
  allowTwins: ticked,
});

export interface Checked extends TablePreview {
  /** The name of the saved task that a start would change. */
  changes?: string | undefined;
}

/** Checks the form as a batch would, without starting one. The table's columns are shown even while the task is unfinished. */
export function checkTable(deskhand: Deskhand, request: Request): Promise<Checked> {
  return SentForm.read(request, async (form) => {
    const [table, options] = [tableIn(form), Options.parse(form.fields)];
    try {
      const { task, changes } = await taskIn(deskhand, form, table, options);
      const preview = await deskhand.previewTable(task, table, options);
      const problems = preview.problems.map((problem) => form.reword(problem));
      return {
        ...preview,
        changes,
        problems: problems.sort(new Intl.Collator("en", { numeric: true }).compare),
      };
    } catch (error) {
      if (!(error instanceof InputError || error instanceof z.ZodError)) throw error;
      const problems =
        error instanceof z.ZodError ? error.issues.map(describeIssue) : [form.reword(error.message)];
      return { ...(await deskhand.previewTable({ goal: "" }, table, options)), problems };
    }
  });
}

/** Starts the form's batch, and saves its task under its name. */
export function startTable(deskhand: Deskhand, request: Request): Promise<{ id: string; name: string }> {
  return SentForm.read(request, async (form) => {
    const [table, options] = [tableIn(form), Options.parse(form.fields)];
    const { task } = await taskIn(deskhand, form, table, options);
    const { id } = await deskhand.startBatch(task, table, {
      ...options,
      id: form.idFor(`batch ${task.name}`),
    });
    await (await deskhand.savedTasks()).save(task);
    return { id, name: task.name };
  });
}

function tableIn(form: SentForm): string {
  const table = text.parse(form.fields.table);
  if (!table) throw new InputError(`Add a CSV or XLSX file under "${LABELS.files}".`);
  return form.locate(table);
}

async function taskIn(deskhand: Deskhand, form: SentForm, table: string, options: BatchOptions) {
  const { taskFile, saved: chosen, task: fields } = Source.parse(form.fields);
  const savedTasks = await deskhand.savedTasks();
  const base = chosen ? await savedTasks.get(chosen) : undefined;
  if (chosen && !base) throw new InputError(`The saved task "${chosen}" has been removed. Choose another.`);
  const written = fields ? withFiles(taskOf(fields, base), form) : parseFields(await form.task(taskFile));
  const { name } = written;
  if (name === undefined)
    throw new InputError('The task file needs a "name", under which its rows are remembered.');
  const task = { ...written, name };
  requireAttachedInputs(task, options, form, table);

  const namesake = await savedTasks.get(name);
  const isSame = namesake && fields && isDeepStrictEqual(fieldsOf(namesake), fieldsOf(task));
  if (namesake && fields && !isSame && name !== chosen)
    throw new InputError(
      `A saved task is named "${name}" already. Choose that one, or give this another name.`,
    );
  // A form that merely looks like a saved task must not drop the routine or the checks that it has.
  if (namesake && fields && name !== chosen)
    return { task: { ...withFiles(taskOf(fields, namesake), form), name } };
  return { task, changes: namesake && !isSame ? name : undefined };
}

/** A task that opens an attached file works in it. */
function withFiles(task: Spec, form: SentForm): Spec {
  const opened = form.paths.filter((path) => path === task.open);
  return { ...task, files: [...new Set([...task.files, ...opened].map(form.locate))] };
}

/** The library lets an input of the type `file` name any path on its machine. */
function requireAttachedInputs(
  { table: layout }: Spec,
  { inputs = {} }: BatchOptions,
  form: SentForm,
  table: string,
) {
  const files = Object.entries(layout?.types ?? {}).flatMap(([name, type]) =>
    type === "file" ? plainName(name) : [],
  );
  const attached = form.paths.map(form.locate);
  for (const [name, value] of Object.entries(inputs)) {
    const isAttached = attached.includes(`${dirname(table)}/${value}`);
    if (value && files.includes(plainName(name)) && !isAttached)
      throw new InputError(
        `The input "${name}" names a file. Attach it under "${LABELS.files}", beside the table.`,
      );
  }
}
