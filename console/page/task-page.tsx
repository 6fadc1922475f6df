import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Entry } from "../../task/log.js";
import { hasEnded, type State, type Status } from "../../task/status.js";
import { taskPath } from "./api.js";
import { BatchView } from "./batch-view.js";
import { CommandNotice, mayInterrupt, useCommands } from "./commands.js";
import { Controls, Tell } from "./controls.js";
import { Decision, screenFor } from "./decision.js";
import { useFollowing } from "./following.js";
import { Alert, Loading, Notice, Words } from "./frame.js";
import { LiveView } from "./live-view.js";
import { may } from "./person.js";
import { Source, sourceAt } from "./source.js";
import { TaskHeading, TaskView } from "./task-view.js";

type Mode = "recording" | "watching" | "driving";

export function TaskPage({ id }: { id: string }) {
  const path = taskPath(id);
  const { progress, origin, entries, error } = useFollowing(path);
  const source = useMemo(() => sourceAt(path), [path]);

  if (!progress) {
    if (!error) return <Loading />;
    return (
      <Notice title="This task cannot be shown">
        <Words text={error} />
      </Notice>
    );
  }
  const { status, workflowUrl } = progress;
  return (
    <Source.Provider value={source}>
      <TaskHeading status={status} origin={origin} links={<Links status={status} origin={origin} />}>
        <Controls path={path} status={status} workflowUrl={workflowUrl} />
      </TaskHeading>
      <Alert text={error} />
      <CommandNotice status={status} />
      {status.batch ? (
        <BatchView status={status} tally={status.batch} entries={entries} />
      ) : (
        <Desk status={status} entries={entries} partial={Boolean(entries[0]?.parent) && !error} />
      )}
    </Source.Provider>
  );
}

function Links({ status: { id, row }, origin }: { status: Status; origin?: Entry }) {
  const begun = origin?.event.kind === "task" ? origin.event : undefined;
  const batch = row?.batch ?? begun?.row?.batch;
  return (
    <>
      {batch && <a href={`/${taskPath(batch)}`}>Its batch</a>}
      {begun?.spec.name && <a href={`/routines/${taskPath(id)}`}>Routine</a>}
    </>
  );
}

/** A task's recording, with all that a person can do while the task is open. */
function Desk({ status, entries, partial }: { status: Status; entries: Entry[]; partial: boolean }) {
  const { id, state, pending } = status;
  const path = taskPath(id);
  const [mode, setMode] = useMode(state);
  const isOpen = !hasEnded(state);
  const drive = mode === "driving" && state === "paused";
  return (
    <>
      {pending && mode !== "driving" && (
        <Decision key={pending.id} path={path} request={pending} screen={screenFor(pending.id, entries)} />
      )}
      {pending && mode === "driving" && (
        <div class="banner warn">
          <Words text={pending.text} />
        </div>
      )}
      <TaskView
        status={status}
        entries={entries}
        partial={partial}
        toolbar={isOpen && <Toolbar path={path} status={status} mode={mode} setMode={setMode} />}
        live={isOpen && mode !== "recording" ? <LiveView path={path} drive={drive} /> : undefined}
        onSelect={() => mode === "watching" && setMode("recording")}
        composer={isOpen && may("operator") && <Tell path={path} />}
      />
    </>
  );
}

/** A takeover ends with its pause, whoever ends that. */
function useMode(state: State) {
  const [mode, setMode] = useState<Mode>("recording");
  const before = useRef(state);
  useEffect(() => {
    if (before.current === "paused" && mode === "driving") setMode("watching");
    before.current = state;
  }, [state]);
  return [mode, setMode] as const;
}

function Toolbar({
  path,
  status,
  mode,
  setMode,
}: {
  path: string;
  status: Status;
  mode: Mode;
  setMode: (mode: Mode) => void;
}) {
  const { busy, send } = useCommands(path);
  const change = (to: Mode, name: string, body: object) => () => {
    if (to !== "driving" || mayInterrupt(status))
      void send(name, body).then((isAccepted) => isAccepted && setMode(to));
  };
  return (
    <>
      {mode === "driving" ? (
        <div class="toolbar spread driving">
          <span>
            {status.state === "paused"
              ? "You have the desktop. Your keys are not logged."
              : "Waiting for the model's action to end…"}
          </span>
          <button class="primary" disabled={busy} onClick={change("watching", "resume", { tookOver: true })}>
            Hand back
          </button>
        </div>
      ) : (
        <div class="toolbar spread">
          <div class="switch" role="group" aria-label="View">
            <button aria-pressed={mode === "recording"} onClick={() => setMode("recording")}>
              Recording
            </button>
            <button aria-pressed={mode === "watching"} onClick={() => setMode("watching")}>
              Live
            </button>
          </div>
          {may("operator") && (
            <button disabled={busy} onClick={change("driving", "pause", { takeOver: true })}>
              Take over
            </button>
          )}
        </div>
      )}
    </>
  );
}
