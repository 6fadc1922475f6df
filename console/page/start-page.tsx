import { useAction } from "./api.js";
import { Attachments } from "./attachments.js";
import { useDraft } from "./draft.js";
import { Field, ReachFields, SourceSwitch, TaskFileFields } from "./fields.js";
import { Alert, useTitle } from "./frame.js";

const BLANK = { fromFile: false, goal: "", open: "", allow: "", hold: true, taskFile: "", inputs: "" };

export function StartPage() {
  const draft = useDraft("draft:task", BLANK);
  const { values, change, files, setFiles } = draft;
  const { fromFile, taskFile, inputs, ...fields } = values;
  const form = { values, change };
  const { busy, error, run } = useAction();
  useTitle("New task");

  return (
    <form
      class="card form"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => draft.start("tasks", fromFile ? { taskFile, inputs } : { ...fields, inputs }));
      }}
    >
      <div class="spread">
        <h1>New task</h1>
        <SourceSwitch fromFile={fromFile} other="From a goal" change={change} />
      </div>
      {fromFile ? (
        <TaskFileFields {...form} />
      ) : (
        <>
          <Field
            {...form}
            name="goal"
            rows={4}
            required
            example="What should be done, and how to tell that it is"
          />
          <ReachFields {...form} />
        </>
      )}
      <Field
        {...form}
        name="inputs"
        hint="One a line, for each {{placeholder}}"
        rows={2}
        example="number=A-17"
        isCode
      />
      <Attachments
        hint="Drop them here. They are copied into the desktop's work folder."
        files={files}
        setFiles={setFiles}
      />
      <Alert text={error} />
      <div class="spread">
        <button class="primary" disabled={busy || !files}>
          Start
        </button>
        <button type="button" onClick={() => confirm("Empty every field?") && draft.clear()}>
          Clear the form
        </button>
      </div>
    </form>
  );
}
