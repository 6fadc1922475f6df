import { useEffect, useState } from "preact/hooks";
import type { Entry, Image } from "../../task/log.js";
import { type Request, wantsAnswer } from "../../task/status.js";
import { escapeControls } from "../../task/text.js";
import { useCommands } from "./commands.js";
import { Pairs } from "./facts.js";
import { moment } from "./format.js";
import { Words } from "./frame.js";
import { may, person } from "./person.js";
import { Screen } from "./screen.js";
import { REQUEST_TITLES } from "./steps.js";

/** A second click that was meant for one request must not land on the next, which nobody has read. */
const UNARMED_MS = 500;

export function useArmed() {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), UNARMED_MS);
    return () => clearTimeout(timer);
  }, []);
  return [armed, setArmed] as const;
}

interface Props {
  path: string;
  request: Request;
  screen?: Image;
  title?: string;
}

/** Give it the request's id as its key, so that nothing typed for one request is sent for another. */
export function Decision({ path, request, screen, title = REQUEST_TITLES[request.kind] }: Props) {
  const stake = <Stake request={request} />;
  return (
    <section class="card decision" aria-label="Decision">
      <h2>
        {title} <small class="mono">{request.id}</small>
      </h2>
      {screen ? <Screen image={screen} /> : stake}
      <div class="form">
        {screen && stake}
        {request.deadline && (
          <p class="muted">
            Without a decision, it fails at{" "}
            <time dateTime={request.deadline}>{moment(request.deadline)}</time>.
          </p>
        )}
        {may("approver") ? (
          <Verdicts path={path} request={request} />
        ) : (
          <p class="muted">It waits for an approver.</p>
        )}
      </div>
    </section>
  );
}

function Verdicts({ path, request }: Pick<Props, "path" | "request">) {
  const [text, setText] = useState("");
  const [armed, setArmed] = useArmed();
  const { busy, send } = useCommands(path);
  const answers = wantsAnswer(request);
  const disabled = busy || !armed;
  async function decide(verdict: string, always?: true): Promise<void> {
    const words = verdict === "answer" ? { text } : { note: text.trim() || undefined };
    if (await send(verdict, { request: request.id, always, ...words })) setArmed(false);
  }

  return (
    <>
      <label>
        {answers ? "Answer" : "Note"} {!answers && <small>Optional</small>}
        <textarea rows={2} value={text} onInput={({ currentTarget }) => setText(currentTarget.value)} />
      </label>
      {person.own() === undefined && (
        <label>
          Your name <small>For the record</small>
          <input
            defaultValue={person.claimed()}
            maxLength={200}
            autocomplete="name"
            onInput={({ currentTarget }) => person.claim(currentTarget.value)}
          />
        </label>
      )}
      <div class="verdicts">
        <button
          class="primary"
          disabled={disabled || (answers && !text.trim())}
          onClick={() => void decide(answers ? "answer" : "approve")}
        >
          {answers ? "Send answer" : "Approve"}
        </button>
        {request.always && (
          <button disabled={disabled} onClick={() => void decide("approve", true)}>
            Always allow
          </button>
        )}
        <button class="danger" disabled={disabled} onClick={() => void decide("deny")}>
          {request.denialEnds ? "Deny and stop" : "Deny and go on"}
        </button>
      </div>
    </>
  );
}

/** What a request means comes first, and the HTTP that it is made of is folded away. */
function Stake({ request: { kind, text, card, always } }: { request: Request }) {
  if (!card) return kind === "request" ? <Held text={text} /> : <Words text={text} />;
  const { summary, why, values, steps, raw } = card;
  return (
    <div class="stake">
      <Words text={summary} />
      {why && <Words text={`The table's approval does not cover it: ${why}`} />}
      {values.length > 0 && (
        <div class="held">
          <Pairs pairs={values.map(({ name, value }) => [name, value] as const)} />
        </div>
      )}
      {steps && (
        <ol>
          {steps.map((step, at) => (
            <li key={at}>{escapeControls(step)}</li>
          ))}
        </ol>
      )}
      {always && (
        <p class="muted">If it saves nothing, you can always allow {escapeControls(always.description)}.</p>
      )}
      {raw && (
        <details open={values.length === 0}>
          <summary>The request itself</summary>
          <Held text={raw} />
        </details>
      )}
    </div>
  );
}

/** The text of a held request is its method and URL, then one field a line. */
export function Held({ text }: { text: string }) {
  const [target = "", ...fields] = text.split("\n");
  const pairs = fields.map((field) => {
    const [name = "", value = ""] = field.split(/: (.*)/s, 2);
    return [name, value] as const;
  });
  return (
    <div class="held">
      <code>{escapeControls(target)}</code>
      {pairs.length > 0 && <Pairs pairs={pairs} />}
    </div>
  );
}

export function screenFor(request: string, entries: Entry[]) {
  const asked = entries.findLast(
    ({ event }) => event.kind === "request" && event.request.id === request,
  )?.event;
  return asked?.kind === "request" ? (asked.sight?.marked ?? asked.sight?.image) : undefined;
}
