import { endedRows } from "../../task/batch.js";
import type { Entry } from "../../task/log.js";
import { RowEnd, type Status, type Tally } from "../../task/status.js";
import { count, duration, harmless } from "../../task/text.js";
import { taskPath } from "./api.js";
import { Decision, screenFor } from "./decision.js";
import { Cost, Files, Pairs, Shares } from "./facts.js";
import { useFollowing } from "./following.js";
import { moment } from "./format.js";
import { Rows } from "./rows.js";
import { Source, sourceAt } from "./source.js";
import { REQUEST_TITLES, stepsOf } from "./steps.js";

interface Props {
  status: Status;
  tally: Tally;
  entries: Entry[];
}

/** All that is below a batch's heading. */
export function BatchView({ status, tally, entries }: Props) {
  const { id, pending } = status;
  const path = taskPath(id);
  const waiting = tally.active.find(({ state }) => state === "waiting");
  // A batch shows a row's request as its own, under an id such as row17-r1.
  const own = pending && /^r\d+$/.test(pending.id) ? pending : undefined;
  return (
    <>
      {own?.kind === "approval" ? (
        // The rest of its text is the first rows, and the page has them all.
        <Decision
          key={own.id}
          path={path}
          title="The table below needs approval"
          request={{ ...own, text: own.text.replace(/\n.*/s, "") }}
        />
      ) : (
        own && <Decision key={own.id} path={path} title="The batch is at its budget" request={own} />
      )}
      {!own && waiting && <RowDecision key={waiting.task} row={waiting} />}
      {own?.kind !== "approval" && (
        <div class="facts">
          <Progress tally={tally} />
          <Cost usage={status.usage} />
          <History entries={entries} />
          <Files entries={entries} />
        </div>
      )}
      <Rows path={path} tally={tally} state={status.state} />
    </>
  );
}

/** Goes to the row's own task, which has the screenshot. */
function RowDecision({ row }: { row: Tally["active"][number] }) {
  const path = taskPath(row.task);
  const { standing, entries } = useFollowing(path);
  const pending = standing?.status.pending;
  if (!pending) return null;
  const title = `Row ${row.row} (${harmless(row.key)}): ${REQUEST_TITLES[pending.kind].toLowerCase()}`;
  return (
    <Source.Provider value={sourceAt(path)}>
      <Decision
        key={pending.id}
        path={path}
        title={title}
        request={pending}
        screen={screenFor(pending.id, entries)}
      />
    </Source.Provider>
  );
}

function Progress({ tally }: { tally: Tally }) {
  const { total, ended, active, replayed, secondsLeft } = tally;
  const done = endedRows(tally);
  return (
    <section class="card fact" aria-label="Progress">
      <h2>Progress</h2>
      <p class="figure">
        {done} <small>of {count(total, "row")}</small>
      </p>
      <Shares
        shares={[
          ...RowEnd.options.map((state) => [state, ended[state]] as const),
          ["running", active.length],
          ["pending", total - done - active.length],
        ]}
      />
      <Pairs
        pairs={[
          ["Without the model", count(replayed, "row")],
          ["Time left", secondsLeft ? `about ${duration(secondsLeft * 1000)}` : "–"],
        ]}
      />
    </section>
  );
}

function History({ entries }: { entries: Entry[] }) {
  const steps = stepsOf(entries).filter(({ tone }) => tone === "person");
  return (
    <section class="card fact" aria-label="People">
      <h2>People</h2>
      {steps.length === 0 && <p class="muted">Nobody has stepped in.</p>}
      {steps.toReversed().map(({ key, title, text, at }) => (
        <p key={key} class="words">
          {harmless(text ? `${title}: ${text}` : title)}
          <time dateTime={at}>{moment(at)}</time>
        </p>
      ))}
    </section>
  );
}
