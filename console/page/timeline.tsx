import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { count, escapeControls } from "../../task/text.js";
import type { TimelineItem } from "./steps.js";

interface Props {
  steps: TimelineItem[];
  current?: TimelineItem;
  /** Earlier steps are still loading. */
  partial: boolean;
  onSelect: (step: TimelineItem) => void;
}

function bySession(steps: TimelineItem[]): TimelineItem[][] {
  const sessions: TimelineItem[][] = [];
  for (const step of steps) {
    if (sessions.length === 0 || (step.session ?? 1) > 1) sessions.push([]);
    sessions.at(-1)?.push(step);
  }
  return sessions;
}

/** Only the current step's session is unfolded, which keeps a task of thousands of turns quick and readable. */
export function Timeline({ steps, current, partial, onSelect }: Props) {
  const sessions = useMemo(() => bySession(steps), [steps]);
  const list = useRef<HTMLOListElement>(null);

  // Not scrollIntoView, which would move the page too.
  useLayoutEffect(() => {
    const [box, line] = [list.current, list.current?.querySelector<HTMLElement>("[aria-current=true]")];
    if (!box || !line) return;
    const margin = line.offsetHeight * 2;
    const lowest = line.offsetTop + line.offsetHeight + margin - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), line.offsetTop - margin);
  }, [current?.key, steps[0]?.key]);

  return (
    <ol class="timeline" aria-label="Timeline" aria-busy={partial} ref={list}>
      {partial && <li class="earlier">Loading earlier steps…</li>}
      {sessions.map((session) =>
        current && session.includes(current) ? (
          session.map((step) => (
            <Line key={step.key} step={step} isCurrent={step === current} onSelect={onSelect} />
          ))
        ) : (
          <Folded key={session[0]?.key} session={session} onSelect={onSelect} />
        ),
      )}
    </ol>
  );
}

function Line({
  step,
  isCurrent,
  onSelect,
}: { step: TimelineItem; isCurrent: boolean } & Pick<Props, "onSelect">) {
  return (
    <li>
      <button class={`line ${step.tone}`} aria-current={isCurrent} onClick={() => onSelect(step)}>
        <span class="sign">{step.turn ?? <i />}</span>
        <span class="title">
          {step.byRoutine && <em>routine</em>} {escapeControls(step.title)}
        </span>
      </button>
    </li>
  );
}

function Folded({ session, onSelect }: { session: TimelineItem[] } & Pick<Props, "onSelect">) {
  const start = session.find((step) => step.session !== undefined);
  const target = start ?? session[0];
  const tally = (noun: string, counts: (step: TimelineItem) => boolean) => {
    const number = session.filter(counts).length;
    return number > 0 ? count(number, noun) : [];
  };
  const tallies = [
    tally("turn", ({ turn }) => turn !== undefined),
    tally("request", ({ tone }) => tone === "warn"),
    tally("error", ({ tone }) => tone === "bad"),
  ];
  return (
    <li>
      <button class="line folded" aria-expanded={false} onClick={() => target && onSelect(target)}>
        <span class="sign">›</span>
        <span class="title">
          Session {start?.session} <small>{tallies.flat().join(" · ")}</small>
        </span>
      </button>
    </li>
  );
}
