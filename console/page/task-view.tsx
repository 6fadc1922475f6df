// What the console's task page and the offline report both show.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Entry, Hash } from "../../task/log.js";
import { hasEnded, type Status } from "../../task/status.js";
import { fillSpec } from "../../task/template.js";
import { brief, count, escapeControls } from "../../task/text.js";
import { Checks, Cost, Files, Time } from "./facts.js";
import { moment } from "./format.js";
import { Badge, useTitle, Words } from "./frame.js";
import { Player } from "./player.js";
import { Blank } from "./screen.js";
import { stepsOf, type TimelineItem } from "./steps.js";
import { Timeline } from "./timeline.js";

const MAX_HEADING_LENGTH = 200;

export function TaskHeading({
  status,
  origin,
  links,
  children,
}: {
  status: Status;
  origin?: Entry;
  /** Links to other pages. An offline report has none. */
  links?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { id, state, turns, sessions, verified, summary, reason } = status;
  const spec = origin?.event.kind === "task" ? origin.event.spec : undefined;
  // A batch's goal keeps its placeholders, which each row fills.
  const goal = (spec && (status.batch ? spec : fillSpec(spec)).goal) ?? id;
  useTitle(`${status.pending ? "● " : ""}${id}`);
  return (
    <>
      <div class="heading">
        <div>
          <h1>{escapeControls(brief(goal, MAX_HEADING_LENGTH))}</h1>
          <p class="meta">
            <Badge state={status.row?.state ?? state} />
            {verified && <Badge state="verified" />}
            <span class="mono">{id}</span>
            {links ?? (status.row && <span class="mono">of {status.row.batch}</span>)}
            {spec && <span>{escapeControls(spec.model)}</span>}
            <span>
              {sessions > 1 && !status.batch
                ? `${count(turns, "turn")} in ${sessions} sessions`
                : count(turns, "turn")}
            </span>
            {origin && <time dateTime={origin.at}>{moment(origin.at)}</time>}
          </p>
          {goal.length > MAX_HEADING_LENGTH && (
            <details>
              <summary>The whole goal</summary>
              <Words text={goal} />
            </details>
          )}
        </div>
        {children}
      </div>
      {(reason ?? summary) && (
        <div class={`banner ${hasEnded(state) ? state : "warn"}`} role="status">
          <Words text={reason ?? summary ?? ""} />
        </div>
      )}
    </>
  );
}

interface Props {
  status: Status;
  /** The latest entries of the log. */
  entries: Entry[];
  partial?: boolean;
  /** Above the screen. */
  toolbar?: ComponentChildren;
  /** In place of the recording, until the person selects a step. */
  live?: ComponentChildren;
  onSelect?: () => void;
  /** Below the timeline. */
  composer?: ComponentChildren;
}

export function TaskView({ status, entries, partial = false, toolbar, live, onSelect, composer }: Props) {
  const steps = useMemo(() => stepsOf(entries), [entries]);
  /** Undefined while the view follows the latest step. */
  const [selected, setSelected] = useState<Hash>();
  const current = steps.find(({ key }) => key === selected) ?? steps.at(-1);
  function select(step: TimelineItem): void {
    setSelected(step === steps.at(-1) ? undefined : step.key);
    onSelect?.();
  }

  return (
    <>
      <div class="work">
        <div class="card stage">
          {toolbar}
          {live ??
            (current ? (
              <Player steps={steps} current={current} onSelect={select} />
            ) : (
              <Blank>Nothing is recorded yet</Blank>
            ))}
        </div>
        <div class="card side">
          <h2>Timeline</h2>
          <Timeline steps={steps} current={current} partial={partial} onSelect={select} />
          {composer}
        </div>
      </div>
      <div class="facts">
        <Cost usage={status.usage} />
        <Time entries={entries} />
        <Checks status={status} />
        <Files entries={entries} />
      </div>
    </>
  );
}
