import { useContext } from "preact/hooks";
import { describeAction } from "../../task/action.js";
import { type Intent, isZoom } from "../../task/call.js";
import { escapeControls } from "../../task/text.js";
import { moment } from "./format.js";
import { Words } from "./frame.js";
import { hasMark } from "./screen.js";
import { Source } from "./source.js";
import { type TimelineItem, textOf } from "./steps.js";

export function StepDetail({ step }: { step: TimelineItem }) {
  return (
    <section class="detail" aria-label="Step">
      <div class="spread">
        <h2>
          {step.turn === undefined
            ? escapeControls(step.title)
            : `Turn ${step.turn}${step.byRoutine ? ", by the routine" : ""}`}
        </h2>
        <time class="muted" dateTime={step.at}>
          {moment(step.at)}
        </time>
      </div>
      {step.text && <Words text={step.text} />}
      {step.calls.length > 0 && (
        <ol class="calls">
          {step.calls.map((made, index) => (
            <CallLine key={made.call.id} {...made} number={index + 1} />
          ))}
        </ol>
      )}
    </section>
  );
}

function CallLine({ call, result, number }: TimelineItem["calls"][number] & { number: number }) {
  const source = useContext(Source);
  const answer = textOf(result?.parts ?? []).replace(/^OK$\n?/m, "");
  const zoomed = isZoom(call) ? result?.parts.find((part) => part.type === "image") : undefined;
  return (
    <li class={result?.failed ? "failed" : undefined}>
      <span class={hasMark(call) ? "ordinal marked" : "ordinal"}>{number}</span>
      <div>
        <code>{escapeControls(spell(call.intent, call.name))}</code>
        {answer && <Words text={answer} />}
        {zoomed && (
          <img
            src={source.image(zoomed)}
            width={zoomed.width}
            height={zoomed.height}
            alt="Zoom"
            loading="lazy"
          />
        )}
      </div>
    </li>
  );
}

function spell(intent: Intent, name: string): string {
  switch (intent.kind) {
    case "action":
      return describeAction(intent.action);
    case "finish":
      return `finish${intent.success ? "" : " without success"}: ${intent.summary}`;
    case "request_approval":
      return `request_approval: ${intent.action}`;
    case "ask_human":
      return `ask_human: ${intent.question}`;
    case "save_progress":
      return `save_progress: ${intent.notes}`;
    case "try_routine":
      return `try_routine${intent.save ? ", with its saves" : ""}${intent.routine ? `:\n${intent.routine}` : ""}`;
    case "read_page":
    case "run_steps":
    case "invalid":
      return name;
  }
}
