import { useEffect, useState } from "preact/hooks";
import { describeStop } from "../../task/decisions.js";
import { messageOf } from "../../task/errors.js";
import type { Receipt } from "../../task/signals.js";
import type { Status } from "../../task/status.js";
import { escapeControls } from "../../task/text.js";
import { post } from "./api.js";
import { person } from "./person.js";

/** A notice that the page's latest command was refused or is queued. */
interface Notice {
  text: string;
  isRefusal: boolean;
}

const QUEUED = "No worker answers. This is kept, and takes effect when one starts.";

let showNotice = (_: Notice | undefined) => {};

/** Sends a task commands, such as approve or pause. `send` resolves to whether one was accepted, and `CommandNotice` says why not. */
export function useCommands(path: string) {
  const [busy, setBusy] = useState(false);
  async function send(name: string, body: object = {}): Promise<boolean> {
    setBusy(true);
    showNotice(undefined);
    try {
      const by = person.claimed() || "The owner";
      const { effect } = await post<Partial<Receipt>>(`${path}/${name}`, { ...body, by });
      if (effect === "queued") showNotice({ text: QUEUED, isRefusal: false });
      return true;
    } catch (error) {
      showNotice({ text: `That had no effect. ${messageOf(error)}`, isRefusal: true });
      return false;
    } finally {
      setBusy(false);
    }
  }
  return { busy, send };
}

/** Asks for confirmation if someone has taken the desktop over, since the command would end their takeover. */
export function mayInterrupt({ stop }: Status): boolean {
  if (stop?.kind !== "takeOver") return true;
  return confirm(`The desktop is taken over by ${escapeControls(stop.by ?? "someone")}. Take it away?`);
}

/** The notice is separate from the buttons, which disappear when someone else has decided. */
export function CommandNotice({ status }: { status: Status }) {
  const [notice, setNotice] = useState<Notice>();
  useEffect(() => void (showNotice = setNotice), []);
  const stop = describeStop(status);
  return (
    <>
      {notice && (
        <p class={`banner spread ${notice.isRefusal ? "bad" : "warn"}`} role="alert">
          {escapeControls(notice.text)}
          <button onClick={() => setNotice(undefined)}>Dismiss</button>
        </p>
      )}
      {stop && (
        <p class="banner warn" role="status">
          {escapeControls(stop)}
        </p>
      )}
    </>
  );
}
