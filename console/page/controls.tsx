import { useState } from "preact/hooks";
import { hasEnded, type Status } from "../../task/status.js";
import { mayInterrupt, useCommands } from "./commands.js";
import { may } from "./person.js";

export function Controls({
  path,
  status,
  workflowUrl,
}: {
  path: string;
  status: Status;
  workflowUrl?: string;
}) {
  const { busy, send } = useCommands(path);
  const isPaused = status.state === "paused" || (status.stop !== undefined && status.stop.kind !== "cancel");
  return (
    <div class="controls">
      {workflowUrl && (
        <a class="button" href={workflowUrl} target="_blank" rel="noreferrer">
          Temporal ↗
        </a>
      )}
      {!hasEnded(status.state) && status.stop?.kind !== "cancel" && may("operator") && (
        <>
          <button
            disabled={busy}
            onClick={() => mayInterrupt(status) && void send(isPaused ? "resume" : "pause")}
          >
            {isPaused ? "Resume" : "Pause"}
          </button>
          <button
            class="danger"
            disabled={busy}
            onClick={() => confirm("Cancel it? It cannot be resumed.") && void send("cancel")}
          >
            Cancel
          </button>
        </>
      )}
    </div>
  );
}

export function Tell({ path }: { path: string }) {
  const [text, setText] = useState("");
  const [sent, setSent] = useState(false);
  const { busy, send } = useCommands(path);
  async function submit(): Promise<void> {
    if (!(await send("tell", { text }))) return;
    setText("");
    setSent(true);
  }
  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      <input
        aria-label="Tell the model"
        placeholder={sent ? "Sent. It is read before the next turn" : "Tell the model something…"}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onBlur={() => setSent(false)}
      />
      <button disabled={busy || !text.trim()}>Tell</button>
    </form>
  );
}
