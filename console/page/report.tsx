// The offline report of an export. The build puts this script, with the styles, into one HTML file.
import "./no-eval.js";
import { render } from "preact";
import { type Audit, describeProblem, type Report } from "../../task/audit.js";
import { count } from "../../task/text.js";
import { BatchFacts } from "./batch-facts.js";
import { moment } from "./format.js";
import { Frame, Words } from "./frame.js";
import { TaskHeading, TaskView } from "./task-view.js";

function Integrity({ audit: { problems, entries, blobs, head } }: { audit: Audit }) {
  const intact = problems.length === 0;
  return (
    <section class={`card integrity ${intact ? "good" : "bad"}`} aria-label="Integrity">
      <h2>
        {intact
          ? "The trail was intact when it was exported"
          : `The trail is damaged: ${count(problems.length, "problem")}`}
      </h2>
      {problems.map((problem) => (
        <Words key={problem.object} text={describeProblem(problem)} />
      ))}
      <p class="muted">
        Checked: {entries} log entries and {blobs} screenshots and files. Last hash:{" "}
        <span class="mono">{head ?? "none"}</span>
      </p>
      <p class="muted">
        This page cannot tell whether a file was changed since. To check, run <code>deskhand verify</code> on
        its folder, and compare the last hash with the one that was kept at the export.
      </p>
    </section>
  );
}

const { audit, status, entries }: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");

render(
  <Frame links={<span class="muted">Exported {moment(audit.exportedAt)}</span>}>
    <Integrity audit={audit} />
    <TaskHeading status={status} origin={entries[0]} />
    {status.batch ? (
      <>
        <BatchFacts tally={status.batch} usage={status.usage} entries={entries} />
        <p class="muted">
          The table is in <code>table/</code>, beside this page. Each row is a task with a trail of its own.
        </p>
      </>
    ) : (
      <TaskView status={status} entries={entries} />
    )}
  </Frame>,
  document.body,
);
