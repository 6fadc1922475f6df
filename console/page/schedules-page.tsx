import { useState } from "preact/hooks";
import type { ScheduleCommand } from "../../client/client.js";
import { describeTally } from "../../task/batch.js";
import { dollars, escapeControls } from "../../task/text.js";
import type { ScheduleWithRuns } from "../jobs.js";
import { post, queryOf, taskPath, useAction, usePolled } from "./api.js";
import { Pairs } from "./facts.js";
import { momentIn } from "./format.js";
import { Alert, Badge, Loading, Notice, useTitle } from "./frame.js";
import { may } from "./person.js";
import { Sheet } from "./sheet.js";

const REFRESH_MS = 1000;

export function SchedulesPage() {
  const { value: schedules, error } = usePolled<ScheduleWithRuns[]>("schedules", REFRESH_MS);
  useTitle("Schedules");
  return (
    <>
      <h1>Schedules</h1>
      <Alert text={error} />
      {!schedules && !error && <Loading />}
      {schedules?.length === 0 && (
        <Notice title="No schedules">
          <p>
            A schedule reads its files on one machine, so it is added there:{" "}
            <code>deskhand schedule add</code>
          </p>
        </Notice>
      )}
      {schedules?.map((schedule) => (
        <Schedule key={schedule.id} {...schedule} />
      ))}
    </>
  );
}

function Schedule({ id, cron, timezone, next, paused, out, runs, last }: ScheduleWithRuns) {
  const { busy, error, run } = useAction();
  /** Set by "Run now", with the run that was the latest then, so that the new run can be recognised. */
  const [asked, setAsked] = useState<{ after: string | null }>();
  const send = (command: ScheduleCommand) =>
    run(() => post(`schedules/${encodeURIComponent(id)}/${command}`, {}));
  const isDue = asked && (asked.after === last || !runs.some((each) => each.id === last));
  return (
    <section class="card prose" aria-label={id}>
      <div class="spread">
        <h2>
          {id} {paused && <Badge state="paused" />}
        </h2>
        {may("operator") && (
          <div class="controls">
            <button disabled={busy} onClick={() => void send(paused ? "resume" : "pause")}>
              {paused ? "Resume" : "Pause"}
            </button>
            <button
              disabled={busy}
              onClick={() =>
                void send("run").then((isSent) => setAsked(isSent ? { after: last } : undefined))
              }
            >
              Run now
            </button>
          </div>
        )}
      </div>
      <Alert text={error} />
      {isDue && (
        <p class="banner running" role="status">
          A run has been asked for. It begins once the worker on the schedule's machine has read its files.
        </p>
      )}
      <Pairs
        pairs={[
          ["Next run", paused ? "None while it is paused" : next ? momentIn(next, timezone) : "Never"],
          ["Time zone", timezone],
          ["Cron line", cron],
          ["Writes under", out],
        ]}
      />
      {runs.length === 0 ? (
        <p class="muted">No earlier run is on record.</p>
      ) : (
        <>
          <Sheet
            label={`Runs of ${id}`}
            rows={runs.map((each) => [
              {
                name: "Began",
                content: <a href={`/${taskPath(each.id)}`}>{momentIn(each.started, timezone)}</a>,
              },
              { name: "State", content: <Badge state={each.state} /> },
              { name: "Rows", content: each.batch && escapeControls(describeTally(each.batch)) },
              { name: "Cost", content: dollars(each.usd), kind: "number" },
            ])}
          />
          <a href={`/${queryOf({ prefix: `${id}-2` })}`}>All runs of {id}</a>
        </>
      )}
    </section>
  );
}
