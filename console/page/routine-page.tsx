import { useState } from "preact/hooks";
import { escapeControls } from "../../task/text.js";
import type { RoutinePage as Kept } from "../routines.js";
import { addressOf, post, taskPath, useAction, usePolled } from "./api.js";
import { moment } from "./format.js";
import { Alert, Loading, useTitle } from "./frame.js";
import { may } from "./person.js";
import { changesOf, type Line, wordsOf } from "./routine-words.js";

const REFRESH_MS = 200;

const FORGET = "Forget the routine, and the approvals of its saves? The next batch asks for them again.";

/** `path` names a saved task, or a task or batch that has run. */
export function RoutinePage({ path }: { path: string }) {
  const [sent, setSent] = useState(0);
  const { value, error } = usePolled<Kept>(path, REFRESH_MS, String(sent));
  const action = useAction();
  const send = (command: string) =>
    void action.run(() => post(`${path}/${command}`, {}).finally(() => setSent(sent + 1)));
  useTitle("Routine");
  if (!value) return error ? <Alert text={error} /> : <Loading />;
  const { name, current, versions, unchecked, allowed } = value;
  const isLearned = versions.length > 0;

  return (
    <>
      <div class="heading">
        <div>
          <h1>The routine of {escapeControls(name)}</h1>
          <p class="muted">
            {!current && "There is none. The model writes one in the first row of the next table."}
            {current &&
              (isLearned
                ? "The model has written it."
                : "The task file names it, so the model never changes it.")}
            {current?.isDraft && " It is a draft, which has not done a whole row by itself yet."}
          </p>
        </div>
        {current && (
          <div class="controls">
            <a class="button" href={addressOf(`${path}/routine.yaml`)} download={`${name}.routine.yaml`}>
              Download
            </a>
            {may("operator") && (
              <button
                class="danger"
                disabled={action.busy}
                onClick={() =>
                  confirm(isLearned ? FORGET : "Forget the approvals of its saves?") && send("forget")
                }
              >
                {isLearned ? "Forget" : "Forget its approvals"}
              </button>
            )}
          </div>
        )}
      </div>
      <Alert text={action.error ?? error} />
      {!unchecked && <p class="banner warn">The task has changed, and this routine no longer fits it.</p>}
      {unchecked && unchecked.length > 0 && (
        <p class="banner warn">
          No look-up checks <strong>{escapeControls(unchecked.join(", "))}</strong>. They are read back in the
          form before its save, but never compared with what the app has kept.
        </p>
      )}
      {current && (
        <section class="card prose" aria-label="Steps">
          {wordsOf(current.routine).map(({ text, lines }, at) => (
            <div key={at}>
              <h2>{escapeControls(text)}</h2>
              <Lines lines={lines} />
            </div>
          ))}
        </section>
      )}
      {isLearned && <Versions versions={versions} />}
      <section class="card prose" aria-label="Always allowed">
        <h2>Always allowed</h2>
        {allowed.length === 0 && <p class="muted">Nothing is always allowed.</p>}
        {allowed.map(({ id, description, by, at }) => (
          <div key={id} class="spread">
            <p>
              {escapeControls(description)}
              <br />
              <small>
                {escapeControls(by ?? "Someone")}, {moment(at)}
              </small>
            </p>
            {may("operator") && (
              <button
                disabled={action.busy}
                onClick={() => send(`allowed/${encodeURIComponent(id)}/withdraw`)}
              >
                Take it back
              </button>
            )}
          </div>
        ))}
      </section>
    </>
  );
}

function Lines({ lines }: { lines?: Line[] }) {
  if (!lines?.length) return null;
  return (
    <ol>
      {lines.map(({ text, lines: inner }, at) => (
        <li key={at}>
          {escapeControls(text)}
          <Lines lines={inner} />
        </li>
      ))}
    </ol>
  );
}

function Versions({ versions }: Pick<Kept, "versions">) {
  const shown = versions.map(({ routine, at, task }, index) => {
    const before = versions[index - 1]?.routine;
    const changes = before && changesOf(before, routine);
    return (
      <div key={index}>
        <h3>
          Version {index + 1}{" "}
          <small>
            {moment(at)}, {before ? "changed" : "written"} in <a href={`/${taskPath(task)}`}>this row</a>
          </small>
        </h3>
        {changes?.length === 0 && <p class="muted">Only the image of a target has changed.</p>}
        {changes?.map(({ isAdded, text, under }, line) => (
          <p key={line} class={`change ${isAdded ? "good" : "bad"}`}>
            <b>{isAdded ? "Added" : "Dropped"}</b> {escapeControls(text)}{" "}
            <small>{escapeControls(under.join(" › "))}</small>
          </p>
        ))}
      </div>
    );
  });
  return (
    <section class="card prose" aria-label="Versions">
      <h2>Versions</h2>
      {shown.reverse()}
    </section>
  );
}
