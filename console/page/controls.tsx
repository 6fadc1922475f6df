import { useState } from "preact/hooks";
import { hasEnded, type Status } from "../../task/status.js";
import { mayInterrupt, useOrders } from "./orders.js";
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
  const { busy, give } = useOrders(path);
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
            onClick={() => mayInterrupt(status) && void give(isPaused ? "resume" : "pause")}
          >
            {isPaused ? "Resume" : "Pause"}
          </button>
          <button
            class="danger"
            disabled={busy}
            onClick={() => confirm("Cancel it? It cannot be resumed.") && void give("cancel")}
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
  const { busy, give } = useOrders(path);
  async function send(): Promise<void> {
    if (!(await give("tell", { text }))) return;
    setText("");
    setSent(true);
  }
  return (
    <form
      class="composer"
      onSubmit={(event) => {
        event.preventDefault();
        void send();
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
