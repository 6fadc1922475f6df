import { brief, escapeControls } from "../../task/text.js";
import type { Saved } from "../jobs.js";
import { post, queryOf, useAction, usePolled } from "./api.js";
import { Alert, Loading, Notice, useTitle } from "./frame.js";
import { may } from "./person.js";

const REFRESH_MS = 2000;

export function SavedPage() {
  const { value: tasks, error } = usePolled<Saved[]>("saved", REFRESH_MS);
  useTitle("Saved tasks");
  return (
    <>
      <h1>Saved tasks</h1>
      <Alert text={error} />
      {!tasks && !error && <Loading />}
      {tasks?.length === 0 && (
        <Notice title="No task is saved yet">
          <p>The task of a table is saved when the table is started here.</p>
        </Notice>
      )}
      {tasks?.map(({ fields }) => (
        <SavedTask key={fields.name} {...fields} />
      ))}
    </>
  );
}

function SavedTask({ name, goal }: Saved["fields"]) {
  const { busy, error, run } = useAction();
  const path = `saved/${encodeURIComponent(name)}`;
  const remove = () =>
    confirm("Remove the task? Its routine stays, and so does the record of which rows are done.") &&
    void run(() => post(`${path}/remove`, {}));
  return (
    <section class="card prose" aria-label={escapeControls(name)}>
      <div class="spread">
        <h2>{escapeControls(name)}</h2>
        <div class="controls">
          <a class="button" href={`/routines/${path}`}>
            Routine
          </a>
          {may("operator") && (
            <>
              <a class="button" href={`/tables/new${queryOf({ task: name })}`}>
                Start a table
              </a>
              <button class="danger" disabled={busy} onClick={remove}>
                Remove
              </button>
            </>
          )}
        </div>
      </div>
      <p class="muted">{escapeControls(brief(goal, 300))}</p>
      <Alert text={error} />
    </section>
  );
}
