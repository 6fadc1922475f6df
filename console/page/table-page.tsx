import { useEffect, useRef, useState } from "preact/hooks";
import { escapeControls } from "../../task/text.js";
import type { Saved } from "../jobs.js";
import type { Checked } from "../tables.js";
import type { TaskFields } from "../task-fields.js";
import { post, useAction, usePolled } from "./api.js";
import { Attachments } from "./attachments.js";
import { Columns } from "./columns.js";
import { useDraft } from "./draft.js";
import { Field, ReachFields, SourceSwitch, TaskFileFields } from "./fields.js";
import { Findings } from "./findings.js";
import { Alert, Loading, useTitle } from "./frame.js";
import { OPTIONS, Options } from "./table-options.js";

const REFRESH_MS = 10_000;

const NEW_TASK: TaskFields = {
  name: "",
  goal: "",
  open: "",
  allow: "",
  hold: true,
  except: "",
  table: { key: [], lines: [], types: {} },
  optional: [],
};

interface Values {
  fromFile: boolean;
  taskFile: string;
  /** The name of the saved task that is chosen. It is empty for a new one. */
  saved: string;
  /** The edits to each saved task, and under an empty name those to a new one. */
  edits: [saved: string, fields: Partial<TaskFields>][];
  table: string;
  options: typeof OPTIONS;
}

const BLANK: Values = { fromFile: false, taskFile: "", saved: "", edits: [], table: "", options: OPTIONS };

export function TablePage({ query }: { query: URLSearchParams }) {
  const { value: tasks, error } = usePolled<Saved[]>("saved", REFRESH_MS);
  useTitle("New table");
  if (!tasks) return error ? <Alert text={error} /> : <Loading />;
  return <TableForm tasks={tasks} linked={query.get("task")} />;
}

function TableForm({ tasks, linked }: { tasks: Saved[]; linked: string | null }) {
  const draft = useDraft("draft:table", BLANK);
  const { values, change, files, setFiles } = draft;
  const { fromFile, taskFile, options } = values;
  const { busy, error, run } = useAction();
  useEffect(() => {
    if (linked !== null) change({ saved: linked, fromFile: false });
    history.replaceState(null, "", location.pathname);
  }, []);

  const chosen = tasks.find(({ fields }) => fields.name === values.saved);
  const saved = chosen?.fields.name ?? "";
  const edited = new Map(values.edits).get(saved);
  const otherEdits = values.edits.filter(([name]) => name !== saved);
  const task = { ...(chosen?.fields ?? NEW_TASK), ...edited };
  const edit = (fields: Partial<TaskFields>) =>
    change({ edits: [...otherEdits, [saved, { ...edited, ...fields }]] });

  const tables = (files ?? [])
    .map(({ name }) => name)
    .filter((name) => /\.(csv|tsv|xls[xmb]?|ods)$/i.test(name));
  const table = tables.find((name) => name === values.table) ?? tables[0] ?? "";
  const sent = { ...options, table, ...(fromFile ? { taskFile } : { saved, task: JSON.stringify(task) }) };

  const [checked, setChecked] = useState<{ form: string; files?: File[]; result: Checked }>();
  const isCurrent = checked?.form === JSON.stringify(sent) && checked.files === files;
  const checks = useRef(0);
  const check = () =>
    void run(async () => {
      const number = ++checks.current;
      const result = await post<Checked>("tables/check", draft.dataOf(sent));
      if (number === checks.current) setChecked({ form: JSON.stringify(sent), files, result });
    });
  useEffect(() => (table ? check() : setChecked(undefined)), [files, table, saved]);

  const start = (trial?: Record<string, string | boolean>) =>
    void run(() =>
      draft.start<{ id: string; name: string }>(
        "tables",
        { ...sent, ...trial },
        {
          isDone: !trial,
          after: ({ name }) => ({
            ...(!fromFile && { saved: name, edits: otherEdits.filter(([other]) => other !== name) }),
            // A later start from this form must not enter those rows yet again.
            ...(!trial?.dryRun && { options: { ...options, redo: "" } }),
          }),
        },
      ),
    );
  const mayStart = isCurrent && checked.result.problems.length === 0;

  return (
    <form
      class="card form wide"
      onSubmit={(event) => {
        event.preventDefault();
        check();
      }}
    >
      <div class="spread">
        <h1>New table</h1>
        <SourceSwitch fromFile={fromFile} other="From a form" change={change} />
      </div>
      {fromFile ? (
        <TaskFileFields values={values} change={change} />
      ) : (
        <>
          <label>
            Task <small>It is saved under its name when you start it</small>
            <select value={saved} onChange={({ currentTarget }) => change({ saved: currentTarget.value })}>
              <option value="">A new task</option>
              {tasks.map(({ fields: { name } }) => (
                <option key={name} value={name}>
                  {escapeControls(name)}
                </option>
              ))}
            </select>
          </label>
          {!chosen && (
            <Field
              values={task}
              change={edit}
              name="name"
              hint="Rows are remembered under it, so that none is entered twice"
              example="Enter invoices"
            />
          )}
          <Field
            values={task}
            change={edit}
            name="goal"
            rows={3}
            hint="Write {{column}} for a row's value, {{lines}} for its lines and {{secret:name}} for a password"
            example="Enter invoice {{number}} from {{vendor}}, and save it."
          />
          <ReachFields values={task} change={edit} />
          {task.hold && (
            <Field
              values={task}
              change={edit}
              name="except"
              rows={1}
              hint="One a line, such as a sign-in"
              example="POST erp.example.com/login*"
              isCode
            />
          )}
        </>
      )}
      <Attachments
        hint={`Drop a CSV or XLSX file here, with the files or the folder that its rows name.${!fromFile && chosen?.files.length ? ` The task also needs ${escapeControls(chosen.files.join(", "))}.` : ""}`}
        files={files}
        setFiles={setFiles}
      />
      {tables.length > 1 && (
        <label>
          The table among them
          <select value={table} onChange={({ currentTarget }) => change({ table: currentTarget.value })}>
            {tables.map((name) => (
              <option key={name} value={name}>
                {escapeControls(name)}
              </option>
            ))}
          </select>
        </label>
      )}
      {checked && <Columns columns={checked.result.columns} task={fromFile ? undefined : task} edit={edit} />}
      <Options values={options} change={(more) => change({ options: { ...options, ...more } })} />
      <div aria-live="polite">{isCurrent && <Findings {...checked.result} />}</div>
      <Alert text={error} />
      <div class="spread">
        <div class="controls">
          <button class={mayStart ? undefined : "primary"} disabled={!files}>
            Check the table
          </button>
          <button type="button" disabled={busy || !mayStart} onClick={() => start({ limit: "1" })}>
            Try one row
          </button>
          <button type="button" disabled={busy || !mayStart} onClick={() => start({ dryRun: true })}>
            Dry run
          </button>
          <button
            type="button"
            class={mayStart ? "primary" : undefined}
            disabled={busy || !mayStart}
            onClick={() => start()}
          >
            Start
          </button>
        </div>
        <button type="button" onClick={() => confirm("Empty every field?") && draft.clear()}>
          Clear the form
        </button>
      </div>
      <p class="muted">
        "Try one row" enters the first row that is not done. "Dry run" fills in each row's form, and saves
        nothing.
      </p>
    </form>
  );
}
