import { endedRows } from "../../task/batch.js";
import type { Entry } from "../../task/log.js";
import { RowEnd, type Tally, type Usage } from "../../task/status.js";
import { count, duration, escapeControls } from "../../task/text.js";
import { Cost, Files, Pairs, Shares } from "./facts.js";
import { moment } from "./format.js";
import { stepsOf } from "./steps.js";

/** What the console and the offline report both show of a batch. */
export function BatchFacts({ tally, usage, entries }: { tally: Tally; usage: Usage; entries: Entry[] }) {
  return (
    <div class="facts">
      <Progress tally={tally} />
      <Cost usage={usage} />
      <History entries={entries} />
      <Files entries={entries} />
    </div>
  );
}

function Progress({ tally }: { tally: Tally }) {
  const { total, ended, active, replayed, secondsLeft, note, leftOut } = tally;
  const done = endedRows(tally);
  return (
    <section class="card fact" aria-label="Progress">
      <h2>Progress</h2>
      <p class="figure">
        {done} <small>of {count(total, "row")}</small>
      </p>
      <Shares
        shares={[
          ...RowEnd.options.map((state) => [state, ended[state] ?? 0] as const),
          ["running", active.length],
          ["pending", total - done - active.length + (ended.pending ?? 0)],
        ]}
      />
      <Pairs
        pairs={[
          ["Without the model", count(replayed, "row")],
          ["Time left", secondsLeft ? `about ${duration(secondsLeft * 1000)}` : "–"],
        ]}
      />
      {note && <p class="words muted">{escapeControls(note)}</p>}
      {leftOut && <p class="words muted">{escapeControls(leftOut.join("\n"))}</p>}
    </section>
  );
}

function History({ entries }: { entries: Entry[] }) {
  const steps = stepsOf(entries).filter(({ tone }) => tone === "person");
  return (
    <section class="card fact" aria-label="People">
      <h2>People</h2>
      {steps.length === 0 && <p class="muted">Nobody has decided on the whole table, or paused it.</p>}
      {steps.toReversed().map(({ key, title, text, at }) => (
        <p key={key} class="words">
          {escapeControls(text ? `${title}: ${text}` : title)}
          <time dateTime={at}>{moment(at)}</time>
        </p>
      ))}
      <small>What was decided for one row is in its note, once it has ended.</small>
    </section>
  );
}
