import { useState } from "preact/hooks";
import type { OwnRequests, TakeoverCommand } from "../../task/takeover.js";
import { post, useAction, usePolling } from "./api.js";
import { Held, useArmed } from "./decision.js";
import { Alert } from "./frame.js";

const REFRESH_MS = 500;

/** The page on the desktop hangs until its request is decided, and the request appears below the screen. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** What a person who has the desktop needs beside it: a way to paste, and the requests of theirs that are held. */
export function TakeoverControls({ path }: { path: string }) {
  const [held, setHeld] = useState<OwnRequests>([]);
  const [text, setText] = useState("");
  const { busy, error, run } = useAction();
  const send = async (command: TakeoverCommand) =>
    setHeld(await post<OwnRequests>(`${path}/errand`, command));
  usePolling(path, () => send({ kind: "look" }).then(() => REFRESH_MS));

  return (
    <>
      {held.map(({ id, text: request }) => (
        <OwnRequest
          key={id}
          text={request}
          busy={busy}
          onDecide={(approved) => void run(() => send({ kind: "decide", request: id, approved }))}
        />
      ))}
      <form
        class="composer"
        onSubmit={(event) => {
          event.preventDefault();
          void run(() => send({ kind: "type", text }).then(() => setText("")));
        }}
      >
        <input
          type="password"
          autocomplete="off"
          aria-label="Text to type"
          placeholder="Text for the desktop…"
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <button disabled={busy || !text}>Type</button>
        <Alert text={error} />
      </form>
    </>
  );
}

function OwnRequest({
  text,
  busy,
  onDecide,
}: {
  text: string;
  busy: boolean;
  onDecide: (approved: boolean) => void;
}) {
  // It may appear under the pointer, between two clicks that were meant for the desktop.
  const [armed] = useArmed();
  return (
    <section class="form own-request" aria-label="Your request" ref={reveal}>
      <h2>The task's rules hold this request of yours</h2>
      <Held text={text} />
      <div class="verdicts">
        <button class="primary" disabled={busy || !armed} onClick={() => onDecide(true)}>
          Send it
        </button>
        <button class="danger" disabled={busy || !armed} onClick={() => onDecide(false)}>
          Drop it
        </button>
      </div>
    </section>
  );
}
