import type { Entry } from "../../task/log.js";
import { hasEnded, type Status, type Tally } from "../../task/status.js";
import { escapeControls } from "../../task/text.js";
import { taskPath } from "./api.js";
import { BatchFacts } from "./batch-facts.js";
import { Decision, screenFor } from "./decision.js";
import { useFollowing } from "./following.js";
import { may } from "./person.js";
import { Rows } from "./rows.js";
import { RunAgain } from "./run-again.js";
import { Source, sourceAt } from "./source.js";
import { REQUEST_TITLES } from "./steps.js";

interface Props {
  status: Status;
  tally: Tally;
  entries: Entry[];
}

/** All that is below a batch's heading. */
export function BatchView({ status, tally, entries }: Props) {
  const { id, pending } = status;
  const path = taskPath(id);
  // A batch shows a row's request as its own, under an id such as row17-r1.
  const waiting = tally.active.find(({ row }) => pending?.id.startsWith(`row${row}-`));
  const own = pending && /^r\d+$/.test(pending.id) ? pending : undefined;
  return (
    <>
      {own?.kind === "approval" ? (
        // The rest of the request's text lists the first rows, which this page shows anyway.
        <Decision
          key={own.id}
          path={path}
          title="The table below needs approval"
          request={{ ...own, text: own.text.replace(/\nrow .*/s, "") }}
        />
      ) : (
        own && <Decision key={own.id} path={path} title="The batch is at its budget" request={own} />
      )}
      {!own && waiting && <RowDecision key={waiting.task} row={waiting} />}
      {hasEnded(status.state) && may("operator") && <RunAgain id={id} tally={tally} />}
      {own?.kind !== "approval" && <BatchFacts tally={tally} usage={status.usage} entries={entries} />}
      <Rows path={path} tally={tally} state={status.state} />
    </>
  );
}

/** Goes to the row's own task, which has the screenshot. */
function RowDecision({ row }: { row: Tally["active"][number] }) {
  const path = taskPath(row.task);
  const { progress, entries } = useFollowing(path);
  const pending = progress?.status.pending;
  if (!pending) return null;
  const title = `Row ${row.row} (${escapeControls(row.key)}): ${REQUEST_TITLES[pending.kind].toLowerCase()}`;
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
