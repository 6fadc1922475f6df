import { useState } from "preact/hooks";
import { endedRows, type Row } from "../../task/batch.js";
import { hasEnded, type State, type Tally } from "../../task/status.js";
import { dollars, escapeControls } from "../../task/text.js";
import type { RowsPage } from "../rows.js";
import { inFormWords } from "../wording.js";
import { addressOf, queryOf, taskPath, usePolled } from "./api.js";
import { Alert, Badge, Loading, Notice } from "./frame.js";
import { Filter, Pager } from "./paging.js";
import { type Cell, Sheet, valueCells } from "./sheet.js";
import { describeDecision } from "./steps.js";

const REFRESH_MS = 1000;

/** How many rows are in each state. A terminated batch's tally lacks the rows that it never reached. */
function countsOf(tally: Tally, state: State): Record<string, number> {
  const counts: Record<string, number> = { "": tally.total, ...tally.ended };
  const add = (name: string, rows: number) => (counts[name] = (counts[name] ?? 0) + rows);
  for (const row of tally.active) add(hasEnded(state) ? "unknown" : row.state, 1);
  add(hasEnded(state) ? "cancelled" : "pending", tally.total - endedRows(tally) - tally.active.length);
  return counts;
}

/** The filter and the page are in the address, so that Back returns to them. */
function usePlace() {
  const [place, setPlace] = useState(() => {
    const query = new URLSearchParams(location.search);
    return { state: query.get("state") ?? "", page: Number(query.get("page")) || 0 };
  });
  function go(next: typeof place): void {
    history.replaceState(null, "", location.pathname + queryOf(next));
    setPlace(next);
  }
  return [place, go] as const;
}

export function Rows({ path, tally, state }: { path: string; tally: Tally; state: State }) {
  const [place, go] = usePlace();
  const { state: chosen, page } = place;
  // Rows cost requests to the store, and change only when the tally does.
  const version = JSON.stringify([state, tally.ended, tally.active]);
  const { value, error } = usePolled<RowsPage>(`${path}/rows${queryOf(place)}`, REFRESH_MS, version);
  const counts = { ...(chosen && { [chosen]: 0 }), ...countsOf(tally, state) };
  return (
    <>
      <div class="filters">
        <Filter
          choices={Object.keys(counts)
            .filter((name) => name && (counts[name] || name === chosen))
            .sort()}
          chosen={chosen}
          counts={counts}
          onChoose={(name) => go({ state: name, page: 0 })}
        />
        <a class="button" href={addressOf(`${path}/results.csv`)} download="">
          Download results.csv
        </a>
      </div>
      <Alert text={error} />
      {!value && !error && <Loading />}
      {value?.rows.length === 0 && <Notice title="No such row" />}
      {value?.rows[0] && <Sheet label="Rows" rows={value.rows.map(cellsOf)} />}
      <Pager
        page={page}
        onBack={() => go({ ...place, page: page - 1 })}
        onNext={value?.hasMore ? () => go({ ...place, page: page + 1 }) : undefined}
      />
    </>
  );
}

function cellsOf(row: Row): Cell[] {
  const { state, by, usd, reason, task, decisions = [] } = row;
  const decided = decisions.map((decision) =>
    [describeDecision(decision), decision.text].filter(Boolean).join(": "),
  );
  return [
    { name: "Row", content: task ? <a href={`/${taskPath(task)}`}>{row.row}</a> : row.row, kind: "number" },
    { name: "State", content: <Badge state={state} /> },
    ...valueCells(row),
    { name: "By", content: by },
    { name: "Cost", content: (by || usd > 0) && dollars(usd), kind: "number" },
    {
      name: "Note",
      content: escapeControls([...(reason ? [inFormWords(reason)] : []), ...decided].join("\n")),
      kind: "note",
    },
  ];
}
